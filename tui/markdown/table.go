package markdown

import (
	"slices"

	gfm "github.com/yuin/goldmark/extension/ast"

	"agent/tui/styled"
)

const columnGap = 2

func (r renderer) table(table *gfm.Table, width int) []styled.Line {
	var records [][]styled.Line
	widths := make([]int, len(table.Alignments))
	style := styled.Bold
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		record := make([]styled.Line, len(widths))
		for i, cell := 0, row.FirstChild(); cell != nil && i < len(widths); i, cell = i+1, cell.NextSibling() {
			record[i] = r.inlines(nil, cell, style)
			widths[i] = max(widths[i], record[i].Width())
		}
		records, style = append(records, record), styled.Plain
	}
	if !squeeze(widths, width-columnGap*(len(widths)-1)) {
		return stacked(records, width)
	}

	rules := make([]styled.Line, len(widths))
	for i, w := range widths {
		rules[i] = styled.Rule(w)
	}
	var rows []styled.Line
	for _, record := range slices.Insert(records, 1, rules) {
		rows = append(rows, tableRows(record, widths, table.Alignments)...)
	}
	return rows
}

// squeeze narrows the widest columns until all fit in room, if they can stay readable.
func squeeze(widths []int, room int) bool {
	total := 0
	for i := range widths {
		widths[i] = min(widths[i], max(room, narrowest))
		total += widths[i]
	}
	for ; total > room; total-- {
		widest := slices.Index(widths, slices.Max(widths))
		if widths[widest] <= narrowest {
			return false
		}
		widths[widest]--
	}
	return true
}

func tableRows(record []styled.Line, widths []int, alignments []gfm.Alignment) []styled.Line {
	var rows []styled.Line
	left := 0
	for i, cell := range record {
		for y, text := range cell.Wrap(widths[i]) {
			if y == len(rows) {
				rows = append(rows, nil)
			}
			x := left
			switch spare := widths[i] - text.Width(); alignments[i] {
			case gfm.AlignRight:
				x += spare
			case gfm.AlignCenter:
				x += spare / 2
			}
			rows[y] = styled.Join(rows[y], styled.Spaces(x-rows[y].Width()), text)
		}
		left += widths[i] + columnGap
	}
	return rows
}

// stacked shows a table that is too wide as one "heading: value" to a row.
func stacked(records [][]styled.Line, width int) []styled.Line {
	var rows []styled.Line
	headings := records[0]
	if len(records) == 1 {
		for _, heading := range headings {
			rows = append(rows, heading.Wrap(width)...)
		}
	}
	for _, record := range records[1:] {
		if len(rows) > 0 {
			rows = append(rows, nil)
		}
		for i, cell := range record {
			if len(cell) > 0 {
				rows = append(rows, styled.Join(headings[i], styled.New(": ", styled.Dim), cell).Wrap(width)...)
			}
		}
	}
	return rows
}
