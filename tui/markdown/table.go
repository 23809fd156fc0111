package markdown

import (
	"slices"
	"strings"

	gfm "github.com/yuin/goldmark/extension/ast"

	"agent/tui/styled"
)

const columnGap = 2

func (r renderer) table(table *gfm.Table, width int) []styled.Line {
	var records [][]styled.Line
	widths, words := make([]int, len(table.Alignments)), make([]int, len(table.Alignments))
	style := styled.Bold
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		record := make([]styled.Line, len(widths))
		for i, cell := 0, row.FirstChild(); cell != nil && i < len(widths); i, cell = i+1, cell.NextSibling() {
			record[i] = r.inlines(nil, cell, style)
			for _, line := range record[i].Lines() {
				widths[i] = max(widths[i], line.Width())
			}
			for word := range strings.FieldsSeq(record[i].String()) {
				words[i] = max(words[i], styled.New(word, styled.Plain).Width())
			}
		}
		records, style = append(records, record), styled.Plain
	}
	if !squeeze(widths, words, width-columnGap*(len(widths)-1)) {
		return stacked(records, width)
	}

	rules := make([]styled.Line, len(widths))
	for i, w := range widths {
		rules[i] = styled.Rule(w)
	}
	var laidOut [][]styled.Line
	for _, record := range slices.Insert(records, 1, rules) {
		laidOut = append(laidOut, tableRows(record, widths, table.Alignments))
	}
	// Once a record takes several rows, only a gap tells where the next begins.
	spaced := slices.ContainsFunc(laidOut[2:], func(rows []styled.Line) bool { return len(rows) > 1 })
	var rows []styled.Line
	for i, record := range laidOut {
		if spaced && i > 2 {
			rows = append(rows, nil)
		}
		rows = append(rows, record...)
	}
	return rows
}

// squeeze narrows the widest columns until all fit in room, and reports false if
// one would become too narrow to read. words has the width of each column's longest
// word. A column becomes narrower than that only when no other column can shrink.
func squeeze(widths, words []int, room int) bool {
	total := 0
	for i := range widths {
		widths[i] = min(widths[i], max(room, narrowest))
		total += widths[i]
	}
	for ; total > room; total-- {
		widest := -1
		for i, width := range widths {
			if width > max(min(words[i], room/2), narrowest) && (widest < 0 || width > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			widest = slices.Index(widths, slices.Max(widths))
		}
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

// stacked shows a table that is too wide as rows of "heading: value".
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
				field := styled.Join(headings[i], styled.New(": ", styled.Dim), cell)
				rows = append(rows, styled.Hang(nil, styled.Spaces(columnGap), field.Wrap(width-columnGap))...)
			}
		}
	}
	return rows
}
