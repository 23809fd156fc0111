package render

import (
	"fmt"
	"strings"
	"testing"
)

func numberedLines(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "line %d\n", i+1)
	}
	return text.String()
}

func TestDiffShowsWhatChanged(t *testing.T) {
	long, minified := numberedLines(40), strings.Repeat("é=1;", 100_000)
	edited := strings.Replace(long, "line 20\n", "line twenty\n", 1)
	for name, c := range map[string]struct {
		before, after string
		options       DiffOptions
		has, lacks    []string
	}{
		"syntax and words": {
			before: "return old + 1\n", after: "return fresh + 1\n", options: DiffOptions{Name: "a/b.go"},
			has: []string{`<span class="hl-keyword">return</span>`, `<mark>old</mark>`, `<mark>fresh</mark>`, `data-old="1"`, `data-new="1"`},
		},
		"a comment that opens in a fold": {
			before: "/*\n" + long, after: "/*\n" + edited + "*/\n", options: DiffOptions{Name: "a.c"},
			has: []string{`<span class="hl-comment">line 19</span>`},
		},
		"folds": {
			before: long, after: edited,
			has:   []string{`data-line="1"><td colspan="3">16 unchanged`, `data-line="24"><td colspan="3">17 unchanged`, "line 17<", "line 23<"},
			lacks: []string{"line 16<", "line 24<"},
		},
		"unfolded": {before: long, after: edited, options: DiffOptions{Unfold: []int{24}}, has: []string{"line 40<"}, lacks: []string{"line 16<"}},
		"side by side": {
			before: "a\n", after: "b\nc\n", options: DiffOptions{SideBySide: true},
			has: []string{`<code>a</code></td><td class="number added" data-new="1">`, `<td class="absent"></td><td class="number added" data-new="2">`},
		},
		"markup and controls": {after: "<img src=x>\x1b\u202e\n", has: []string{"&lt;img src=x&gt;␛&lt;U+202E&gt;"}, lacks: []string{"<img"}},
		"line endings":        {before: "a\r\nb\n", after: "a\nb", has: []string{">CRLF<", ">LF<", ">no newline at the end<"}, lacks: []string{"␍"}},
		"CRLF throughout":     {before: "a\r\nb\r\n", after: "a\r\nc\r\n", has: []string{"<code>c</code>"}, lacks: []string{"CRLF", "␍"}},
		"minified":            {before: minified + "old;" + minified, after: minified + "fresh;" + minified, has: []string{"<mark>fresh</mark>", "too long"}, lacks: []string{"\ufffd"}},
		"cut off":             {after: long, options: DiffOptions{MaxRows: 10}, has: []string{"line 10<", "Rows left: 30"}, lacks: []string{"line 11<"}},
	} {
		t.Run(name, func(t *testing.T) {
			got := Diff(c.before, c.after, c.options)
			if len(got) > 20_000 {
				t.Fatalf("the diff has %d bytes", len(got))
			}
			for _, want := range c.has {
				if !strings.Contains(got, want) {
					t.Errorf("%q is missing from\n%s", want, got)
				}
			}
			for _, unwanted := range c.lacks {
				if strings.Contains(got, unwanted) {
					t.Errorf("%q is in\n%s", unwanted, got)
				}
			}
		})
	}
}
