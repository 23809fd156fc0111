package edit

import (
	"cmp"
	"image"
	"strings"
	"unicode/utf8"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
	"agent/tui/styled"
)

// layoutRadius is how many bytes on each side of the cursor are laid out, so
// that a huge text costs no more to draw than a page of it.
const layoutRadius = 4 << 10

// printable returns a piece of the text as it is drawn.
func printable(text string) styled.Line {
	return styled.New(strings.ReplaceAll(text, "\t", strings.Repeat(" ", styled.TabWidth)), styled.Plain)
}

// line returns the text between two offsets as it is drawn, with labels for its chips.
func (f *Field) line(from, to int) (line styled.Line) {
	for _, c := range f.chips {
		if from <= c.from && c.to <= to {
			line, from = styled.Join(line, printable(f.text[from:c.from])).Add(c.label, styled.Cyan), c.to
		}
	}
	return styled.Join(line, printable(f.text[from:to]))
}

// measure returns the size in bytes and in columns of the glyph or the chip at an offset.
func (f *Field) measure(at int) (size, width int) {
	if c, ok := f.chipFrom(at); ok {
		return c.to - at, len(c.label)
	}
	glyph, width := styled.Glyph(f.text[at:f.betweenChips(at).to])
	if width == 0 || transcript.Exact(glyph) != glyph {
		width = printable(glyph).Width()
	}
	return len(glyph), width
}

// wrap breaks the text around the cursor into rows, and says which row has the
// cursor. It leaves a column free at the end of each row, for the cursor.
func (f *Field) wrap(width int) (rows []span, cursorRow int) {
	width -= styled.Gutter.Width() + 1
	// The start moves in large steps, so that the rows do not break differently after each key.
	from := len(styled.Head(f.text, f.fullOffset(max(f.foldedOffset(f.cursor)/layoutRadius-1, 0)*layoutRadius)))
	end := len(styled.Head(f.text, f.fullOffset(f.foldedOffset(f.cursor)+layoutRadius+utf8.UTFMax)))
	used, wordStart := 0, from
	for at := from; at < end; {
		size, columns := f.measure(at)
		_, isChip := f.chipFrom(at)
		space := f.text[at] == ' ' && !isChip
		trailingSpace := space && used == width
		switch {
		case f.text[at] == '\n' && !isChip:
			rows = append(rows, span{from, at})
			from, at, used = at+1, at+1, 0
		case used+columns > width && at > from && !trailingSpace:
			if wordStart > from {
				at = wordStart
			}
			rows = append(rows, span{from, at})
			from, used = at, 0
		default:
			if space {
				wordStart = at + size
			}
			at, used = at+size, used+columns
		}
	}
	rows = append(rows, span{from, end})
	return rows, rowOf(rows, f.cursor)
}

func rowOf(rows []span, offset int) int {
	row := 0
	for row+1 < len(rows) && rows[row+1].from <= offset {
		row++
	}
	return row
}

// Height returns the number of rows that the text needs.
func (f *Field) Height(width int) int {
	rows, _ := f.wrap(width)
	return len(rows)
}

// MoveRow moves the cursor one row up (-1) or down (1), and reports whether there is such a row.
func (f *Field) MoveRow(direction int) bool {
	f.current = otherEdit
	rows, row := f.wrap(cmp.Or(f.width, 80)) // a key may come before the first frame
	column := f.line(rows[row].from, f.cursor).Width()
	row += direction
	if row < 0 || row >= len(rows) {
		return false
	}
	for f.cursor = rows[row].from; f.cursor < rows[row].to; {
		size, columns := f.measure(f.cursor)
		column -= columns
		if column < 0 || rowOf(rows, f.cursor+size) != row {
			break
		}
		f.cursor += size
	}
	return true
}

// View scrolls to the cursor, and returns up to height rows and the cursor's position in them.
func (f *Field) View(width, height int, focused bool) (lines []styled.Line, cursor image.Point) {
	f.width = width
	rows, cursorRow := f.wrap(width)
	top := max(min(rowOf(rows, f.top), cursorRow, len(rows)-height), cursorRow-height+1, 0)
	f.top = rows[top].from
	for i, row := range rows[top:min(top+height, len(rows))] {
		mark := styled.Gutter
		switch {
		case row.from == 0 && f.Mark != nil:
			mark = f.Mark
		case row.from == 0 && focused:
			mark = styled.New("› ", styled.Cyan.Bold(true))
		case row.from == 0:
			mark = styled.New("› ", styled.Dim)
		case i == 0:
			mark = styled.New("↑ ", styled.Dim)
		case i == height-1 && row.to < len(f.text):
			mark = styled.New("↓ ", styled.Dim)
		}
		line := styled.Join(mark, f.line(row.from, row.to))
		if f.text == "" {
			line = line.Add(f.Placeholder, styled.Dim)
		}
		lines = append(lines, line)
	}
	column := styled.Gutter.Width() + f.line(rows[cursorRow].from, f.cursor).Width()
	return lines, image.Pt(min(column, width-1), cursorRow-top)
}

// Draw draws the field and, if it has the focus, shows the terminal's cursor in it.
func (f *Field) Draw(screen tcell.Screen, at styled.Area, focused bool) {
	if at.Height < 1 {
		return
	}
	rows, cursor := f.View(at.Width, at.Height, focused)
	styled.DrawRows(screen, 0, at.Y, at.Width, rows)
	if focused {
		screen.ShowCursor(cursor.X, at.Y+cursor.Y)
	}
}

// Masked returns a field to draw in the place of a secret one, with a dot for each character.
func (f *Field) Masked() *Field {
	mask := func(text string) string { return strings.Repeat("•", utf8.RuneCountInString(text)) }
	return &Field{Buffer: Buffer{text: mask(f.text), cursor: len(mask(f.text[:f.cursor]))}, Placeholder: f.Placeholder}
}
