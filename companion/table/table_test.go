package table

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agent/internal/property"
)

// shown writes the columns' names and the rows of a query, with | between cells and / between rows.
func shown(t *Table, q Query) string {
	var names []string
	for _, column := range t.Columns {
		names = append(names, column.Name)
	}
	rows := []string{strings.Join(names, "|")}
	for _, row := range t.Select(q) {
		rows = append(rows, strings.Join(t.Row(int(row)), "|"))
	}
	return strings.Join(rows, "/")
}

func TestFilesAreReadAsSpreadsheetsSaveThem(t *testing.T) {
	for text, want := range map[string]string{
		"a,b\n1,2":                         "a|b/1|2",
		"a;b\r\n1,5;2,5\r\n":               "a|b/1,5|2,5",
		"a, first;b\n1;2,5\n":              "a, first|b/1|2,5",
		"a\tb\r1\t2\r":                     "a|b/1|2",
		"a,b\n1,x;y;z\n2,x;y;z\n":          "a|b/1|x;y;z/2|x;y;z",
		"sep=:\r\na:b,c\r\n1:2,3\r\n":      "a|b,c/1|2,3",
		"price\n1,5\n2\n3,25\n":            "price/1,5/2/3,25",
		"name\nx;y\nz\nw\n":                "name/x;y/z/w",
		"a,b\n\"x\ny\",\"say \"\"hi\"\"\"": "a|b/x\ny|say \"hi\"",
		"a, b\n1, \"x, y\"\n":              "a| b/1|x, y",
		"a,b\n5\" pipe,1\n\"open,2\nc,3":   "a|b/5\" pipe|1/\"open|2/c|3",
		"a,b\n\"x\" y,1\n\"z\",2":          "a|b/\"x\" y|1/z|2",
		"a,b\n1\n\n1,2,3\n":                "a|b|/1||/1|2|3",
		"Report;;\n;;\na;b;c\n1;2;3\n":     "a|b|c/1|2|3",
		"# Exported today\na,b\n1,2\n":     "a|b/1|2",
		",name\nx,Ada\ny,Bob\n":            "|name/x|Ada/y|Bob",
		"name\nAda\nSmith, J\nBob\n":       "name|/Ada|/Smith| J/Bob|",
		"a,b,\n1,2,\n  \n":                 "a|b/1|2",
		"a,b\n":                            "a|b",
		"\n\n":                             "",
	} {
		if got := shown(Parse([]byte(text), ','), Query{}); got != want {
			t.Errorf("%q reads as %q, not %q", text, got, want)
		}
	}
}

func TestWhatACSVWriterWritesIsReadBack(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		value := rapid.StringOf(rapid.RuneFrom([]rune("a\",;\n é")))
		rows := rapid.SliceOf(rapid.SliceOfN(value, 2, 2)).Draw(t, "rows")
		text := bytes.NewBufferString("sep=,\na,b\n")
		if err := csv.NewWriter(text).WriteAll(rows); err != nil {
			t.Fatal(err)
		}
		table := Parse(text.Bytes(), ',')
		for i, want := range rows {
			if got := table.Row(i); !slices.Equal(got, want) {
				t.Fatalf("row %d of %q is %q", i, text, got)
			}
		}
	})
}

func TestAColumnSortsByValue(t *testing.T) {
	for _, ascending := range []string{
		"-1e3/-2/.5/9/10/1e2",
		"(300)/-$5/$9.50/$1,200/$1,00,000/$1,000,000.5",
		"−3,5 €/0,25 €/2 €/999,5 €/1.000,5 €/1 200 €",
		"31.01.2024/01.02.2024/01.01.2025",
		"Dec 25, 2023/Apr 1, 2024",
		"7-/3-/5",
		"5%/12.5%/100%",
		"-9007199254740993/-9007199254740992/9007199254740992/9007199254740993",
		"10.0.0.2/10.0.0.10/10.1.0.1",
		"2024-01-31/2024-02-01/2025-01-01",
		"apple/Banana/Éclair/v2/v10/zebra",
	} {
		values := strings.Split(ascending, "/")
		slices.Reverse(values)
		table := Parse([]byte("sep=\t\nn\n"+strings.Join(values, "\n")), ',')
		if got := shown(table, Query{Sort: 1}); got != "n/"+ascending {
			t.Errorf("%s sorts as %s", ascending, got)
		}
		if got := shown(table, Query{Sort: 1, Descending: true}); got != "n/"+strings.Join(values, "/") {
			t.Errorf("%s sorts backwards as %s", ascending, got)
		}
	}
}

func TestADateShowsWhetherDaysComeFirst(t *testing.T) {
	for text, want := range map[string]string{
		"d\n1/2/2024\n2/1/2024\n12/31/2023": "d/12/31/2023/1/2/2024/2/1/2024",
		"d\n1/2/2024\n2/1/2024\n31/12/2023": "d/31/12/2023/2/1/2024/1/2/2024",
	} {
		if got := shown(Parse([]byte(text), ','), Query{Sort: 1}); got != want {
			t.Errorf("%q sorts as %s", text, got)
		}
	}
}

func TestSearchingAndSortingTogether(t *testing.T) {
	table := Parse([]byte("city,n\nZürich,\nOslo,n/a\nZÜRICH West,2\nBern,10\nzürich Ost,2\n"), ',')
	for q, want := range map[Query]string{
		{Sort: 2}:                   "ZÜRICH West|2/zürich Ost|2/Bern|10/Oslo|n/a/Zürich|",
		{Sort: 2, Descending: true}: "Bern|10/ZÜRICH West|2/zürich Ost|2/Oslo|n/a/Zürich|",
		{Search: "zÜr", Sort: 1}:    "Zürich|/zürich Ost|2/ZÜRICH West|2",
		{Search: " 2 ost", Sort: 9}: "zürich Ost|2",
	} {
		if got := shown(table, q); got != "city|n/"+want {
			t.Errorf("%+v gives %s", q, got)
		}
	}
	if rows := table.Select(Query{Search: ","}); len(rows) > 0 {
		t.Errorf("a separator is found in the rows %v", rows)
	}
}

func BenchmarkTable(b *testing.B) {
	text := []byte("id;city;revenue;note\r\n")
	for i := range 100_000 {
		text = fmt.Appendf(text, "%d;City %d;%d,%02d €;\"two\nlines\"\r\n", i, i*7919%1000, i*7919%100_003, i%100)
	}
	b.Run("open", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			Parse(text, ',').Select(Query{})
		}
	})
	table := Parse(text, ',')
	for name, q := range map[string]Query{"sort numbers": {Sort: 3}, "sort text": {Sort: 2}, "search": {Search: "city 99"}} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				table.lastRows = nil
				table.Select(q)
			}
		})
	}
}
