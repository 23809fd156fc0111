package render

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"agent/internal/linediff"
)

const (
	// diffContext is how many unchanged lines show on either side of a change.
	diffContext = 3
	// DiffRows is how many rows a diff has at most, unless DiffOptions says otherwise.
	DiffRows = 1000
)

// DiffOptions says how Diff shows two texts.
type DiffOptions struct {
	// Name is the file's name, which chooses the syntax highlighting.
	Name       string
	SideBySide bool
	// Unfold and UnfoldOld have line numbers of the new and the old text. A run of unchanged lines that has one of them is not folded.
	Unfold, UnfoldOld []int
	// MaxRows is where the table is cut off. Zero means DiffRows.
	MaxRows int
}

// Diff returns the difference between two texts as a table, which assets/web/diff.css styles. It returns "" if they are equal.
//
// A cell with a line's number has data-old or data-new. Folded lines are a row of class "fold", whose data-line is the first of
// them in the new text. A table that is cut off ends with a row of class "rest".
func Diff(before, after string, options DiffOptions) string {
	if before == after {
		return ""
	}
	if options.MaxRows <= 0 {
		options.MaxRows = DiffRows
	}
	old, fresh := &diffSide{name: "old", lines: linediff.Split(before)}, &diffSide{name: "new", lines: linediff.Split(after)}
	// A text that is all new or all gone has nothing to put in a second column.
	options.SideBySide = options.SideBySide && before != "" && after != ""
	rows := diffRows(old.lines, fresh.lines, options)
	rest := max(len(rows)-options.MaxRows, 0)
	rows = rows[:len(rows)-rest]
	decorate(old, fresh, rows, options.Name)

	var out strings.Builder
	m := markup{&out}
	if options.SideBySide {
		m.add(`<table class="diff-table split"><colgroup><col class="numbers"><col><col class="numbers"><col></colgroup><tbody>`)
	} else {
		m.add(`<table class="diff-table unified"><colgroup><col class="numbers"><col class="numbers"><col></colgroup><tbody>`)
	}
	columns := 3
	if options.SideBySide {
		columns = 4
	}
	for _, row := range rows {
		if row.folded > 0 {
			m.add(`<tr class="fold" data-line="%s"><td colspan="%s">%s unchanged lines</td></tr>`, row.fresh+1, columns, humanize.Comma(int64(row.folded)))
		} else {
			m.diffRow(old, fresh, row, options.SideBySide)
		}
	}
	if rest > 0 {
		m.add(`<tr class="rest"><td colspan="%s">The diff is cut off here. Rows left: %s</td></tr>`, columns, humanize.Comma(int64(rest)))
	}
	m.add(`</tbody></table>`)
	return out.String()
}

// noLine stands for the side that a row does not have.
const noLine = -1

// diffRow is one row of the table. Its lines count from zero.
type diffRow struct {
	old, fresh int
	changed    bool
	// replaces is the old line that a changed row's new line took the place of, or noLine.
	replaces int
	// folded is how many unchanged lines the row stands for, from its own on.
	folded int
}

func diffRows(old, fresh []string, options DiffOptions) (rows []diffRow) {
	var done linediff.Edit
	for _, edit := range linediff.Edits(old, fresh) {
		rows = append(rows, unchangedRows(done, edit.Start-done.End, true, options)...)
		rows = append(rows, changedRows(edit, options.SideBySide)...)
		done = edit
	}
	return append(rows, unchangedRows(done, len(old)-done.End, false, options)...)
}

// unchangedRows returns the rows of the count lines after an edit, which is zero at the start of the text.
func unchangedRows(after linediff.Edit, count int, editFollows bool, options DiffOptions) (rows []diffRow) {
	const fewestFolded = 3
	foldStart, foldEnd := diffContext, count
	if after == (linediff.Edit{}) {
		foldStart = 0
	}
	if editFollows {
		foldEnd -= diffContext
	}
	anyInFold := func(numbers []int, offset int) bool {
		return slices.ContainsFunc(numbers, func(number int) bool { return number > offset+foldStart && number <= offset+foldEnd })
	}
	folds := foldEnd-foldStart >= fewestFolded && !anyInFold(options.Unfold, after.NewEnd) && !anyInFold(options.UnfoldOld, after.End)
	for i := 0; i < count; i++ {
		row := diffRow{old: after.End + i, fresh: after.NewEnd + i}
		if folds && i == foldStart {
			row.folded = foldEnd - foldStart
			i = foldEnd - 1
		}
		rows = append(rows, row)
	}
	return rows
}

func changedRows(edit linediff.Edit, sideBySide bool) (rows []diffRow) {
	nth := func(i, start, end int) int {
		if start+i >= end {
			return noLine
		}
		return start + i
	}
	var additions []diffRow
	for i := range max(edit.End-edit.Start, edit.NewEnd-edit.NewStart) {
		old, fresh := nth(i, edit.Start, edit.End), nth(i, edit.NewStart, edit.NewEnd)
		if sideBySide {
			rows = append(rows, diffRow{old: old, fresh: fresh, replaces: old, changed: true})
			continue
		}
		if old != noLine {
			rows = append(rows, diffRow{old: old, fresh: noLine, replaces: noLine, changed: true})
		}
		if fresh != noLine {
			additions = append(additions, diffRow{old: noLine, fresh: fresh, replaces: old, changed: true})
		}
	}
	return append(rows, additions...)
}

func (m markup) diffRow(old, fresh *diffSide, row diffRow, sideBySide bool) {
	oldClass, newClass := "same", "same"
	if row.changed {
		oldClass, newClass = "removed", "added"
	}
	m.add(`<tr>`)
	switch {
	case sideBySide:
		m.diffHalf(old, row.old, oldClass)
		m.diffHalf(fresh, row.fresh, newClass)
	case row.fresh == noLine:
		m.diffNumber(old, row.old, oldClass)
		m.add(`<td class="number removed"></td>`)
		m.diffCode(old, row.old, oldClass)
	case row.old == noLine:
		m.add(`<td class="number added"></td>`)
		m.diffHalf(fresh, row.fresh, newClass)
	default:
		m.diffNumber(old, row.old, oldClass)
		m.diffHalf(fresh, row.fresh, newClass)
	}
	m.add(`</tr>`)
}

func (m markup) diffHalf(side *diffSide, line int, class string) {
	if line == noLine {
		m.add(`<td class="number absent"></td><td class="absent"></td>`)
		return
	}
	m.diffNumber(side, line, class)
	m.diffCode(side, line, class)
}

func (m markup) diffNumber(side *diffSide, line int, class string) {
	m.add(`<td class="number %s" data-%s="%s">%[3]s</td>`, class, side.name, line+1)
}
