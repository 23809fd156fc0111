package render

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"agent/companion/table"
)

const (
	// tableRows and exportedRows are the rows on a page, in the companion and in an export.
	tableRows    = 100
	exportedRows = 1000
	// maxPageCells gives a wide table fewer rows on a page, as a multiple of the rows that a narrow one has.
	maxPageCells = 50
	// maxCellBytes is how much of a cell is shown.
	maxCellBytes = 4 << 10
)

type tablePages struct {
	*table.Table
	rowsPerPage int
}

func (t tablePages) Page(view View) Page {
	rows := t.Select(view.Query)
	size := t.rowsPerPage * maxPageCells / max(len(t.Columns), maxPageCells)
	page := Page{Count: max((len(rows)+size-1)/size, 1), Note: t.note()}
	page.Index = min(view.Page, page.Count-1)
	first := page.Index * size
	end := min(first+size, len(rows))
	page.Place = place("row", first+1, end, len(rows))
	if len(rows) < min(t.AllRows, table.MaxRows) {
		page.Place += ", filtered from " + grouped(t.AllRows)
	}

	var out strings.Builder
	m := markup{&out}
	m.add(`<table class="sheet">`)
	if titles := strings.TrimSpace(strings.Join(t.Titles, "\n")); titles != "" {
		m.add("<caption>%s</caption>", shortCell(titles))
	}
	m.add("<thead><tr>")
	for i, column := range t.Columns {
		name := column.Name
		if strings.TrimSpace(name) == "" {
			name = fmt.Sprintf("Column %d", i+1)
		}
		m.add(`<th scope="col"%s>%s</th>`, alignment(column), shortCell(name))
	}
	m.add("</tr></thead><tbody>")
	for _, row := range rows[first:end] {
		m.add("<tr>")
		for i, value := range t.Row(int(row)) {
			m.add("<td%s>%s</td>", alignment(t.Columns[i]), shortCell(value))
		}
		m.add("</tr>")
	}
	m.add("</tbody></table>")
	page.HTML = out.String()
	return page
}

func (t tablePages) note() string {
	var limits []string
	if t.AllRows > table.MaxRows {
		limits = append(limits, grouped(table.MaxRows)+" of "+grouped(t.AllRows)+" rows")
	}
	if t.AllColumns > table.MaxColumns {
		limits = append(limits, grouped(table.MaxColumns)+" of "+grouped(t.AllColumns)+" columns")
	}
	if limits == nil {
		return ""
	}
	return "This table has the first " + strings.Join(limits, " and ") + ". Download the file for the rest."
}

func alignment(column table.Column) trusted {
	if column.Numeric {
		return ` class="number"`
	}
	return ""
}

func shortCell(value string) string {
	if len(value) > maxCellBytes {
		return clip(value, maxCellBytes) + "… [cut: download the file for the rest]"
	}
	return value
}

// place says which rows or lines a page has, counted from 1.
func place(unit string, first, last, all int) string {
	switch {
	case all == 1:
		return "1 " + unit
	case first == 1 && last == all:
		return grouped(all) + " " + unit + "s"
	}
	return fmt.Sprintf("%s%ss %s–%s of %s", strings.ToUpper(unit[:1]), unit[1:], grouped(first), grouped(last), grouped(all))
}

func grouped(n int) string { return humanize.Comma(int64(n)) }
