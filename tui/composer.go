package tui

import (
	"image"
	"strings"
	"unicode/utf8"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"agent/internal/transcript"
	"agent/tui/styled"
)

// reach is how many bytes on each side of the cursor are laid out, so that a
// huge draft costs no more than a page of one.
const reach = 4 << 10

// composer edits the draft. tview's TextArea will not do: it cannot say how
// many rows it needs, and draws controls as they are.
type composer struct {
	*tview.Box
	draft
	placeholder string
	focused     bool
	top         int // the offset of the first row in view
	// shell marks the draft as a command.
	shell bool
	// over, if set, is shown in the draft's place.
	over *composer
}

// extent is the part of the draft that is on one row.
type extent struct{ from, to int }

// shown is how a piece of the draft appears.
func shown(text string) styled.Line {
	return styled.New(strings.ReplaceAll(text, "\t", strings.Repeat(" ", styled.TabWidth)), styled.Plain)
}

// line is how the draft appears between two offsets.
func (c *composer) line(from, to int) (line styled.Line) {
	for _, p := range c.chips {
		if from <= p.from && p.to <= to {
			line, from = styled.Join(line, shown(c.text[from:p.from])).Add(p.label, styled.Cyan), p.to
		}
	}
	return styled.Join(line, shown(c.text[from:to]))
}

// step returns the size in bytes and in columns of the glyph or the chip at an offset.
func (c *composer) step(at int) (size, width int) {
	if p, is := c.chipFrom(at); is {
		return p.to - at, len(p.label)
	}
	glyph, width := styled.Glyph(c.text[at:c.runAround(at).to])
	if width == 0 || transcript.Exact(glyph) != glyph {
		width = shown(glyph).Width()
	}
	return len(glyph), width
}

// extents returns the rows around the cursor, and which of them it is on. It
// leaves a column for the cursor at the end of each.
func (c *composer) extents(width int) (rows []extent, cursorRow int) {
	width -= gutter.Width() + 1
	// The start moves in steps, so that rows do not break anew with each key.
	from := len(styled.Head(c.text, c.offsetOf(max(c.placeOf(c.cursor)/reach-1, 0)*reach)))
	end := len(styled.Head(c.text, c.offsetOf(c.placeOf(c.cursor)+reach+utf8.UTFMax)))
	used, gap := 0, from
	for at := from; at < end; {
		size, columns := c.step(at)
		_, isChip := c.chipFrom(at)
		space := c.text[at] == ' ' && !isChip
		hangs := space && used == width
		switch {
		case c.text[at] == '\n' && !isChip:
			rows = append(rows, extent{from, at})
			from, at, used = at+1, at+1, 0
		case used+columns > width && at > from && !hangs:
			if gap > from {
				at = gap
			}
			rows = append(rows, extent{from, at})
			from, used = at, 0
		default:
			if space {
				gap = at + size
			}
			at, used = at+size, used+columns
		}
	}
	rows = append(rows, extent{from, end})
	return rows, rowOf(rows, c.cursor)
}

func rowOf(rows []extent, offset int) int {
	row := 0
	for row+1 < len(rows) && rows[row+1].from <= offset {
		row++
	}
	return row
}

// height is how many rows the draft would like.
func (c *composer) height(width int) int {
	if c.over != nil {
		return c.over.height(width)
	}
	rows, _ := c.extents(width)
	return len(rows)
}

// moveRow reports whether there is a row to move to.
func (c *composer) moveRow(direction int) bool {
	_, _, width, _ := c.GetRect()
	rows, row := c.extents(width)
	column := c.line(rows[row].from, c.cursor).Width()
	if row += direction; row < 0 || row >= len(rows) {
		return false
	}
	for c.cursor = rows[row].from; c.cursor < rows[row].to; {
		size, columns := c.step(c.cursor)
		if column -= columns; column < 0 || rowOf(rows, c.cursor+size) != row {
			break
		}
		c.cursor += size
	}
	return true
}

func (c *composer) Draw(screen tcell.Screen) {
	x, y, width, height := c.GetRect()
	if height < 1 {
		return
	}
	if c.over != nil {
		c.over.focused = c.focused
		drawAt(screen, c.over, y, width, height)
		return
	}
	rows, cursor := c.view(width, height)
	if drawRows(screen, x, y, width, rows); c.focused {
		screen.ShowCursor(x+cursor.X, y+cursor.Y)
	}
}

// view scrolls to the cursor, and returns up to height rows and its place in them.
func (c *composer) view(width, height int) (lines []styled.Line, cursor image.Point) {
	rows, cursorRow := c.extents(width)
	top := max(min(rowOf(rows, c.top), cursorRow, len(rows)-height), cursorRow-height+1, 0)
	c.top = rows[top].from
	for i, row := range rows[top:min(top+height, len(rows))] {
		mark := gutter
		switch {
		case row.from == 0 && c.shell:
			mark = styled.New("$ ", styled.Yellow.Bold(true))
		case row.from == 0 && c.focused:
			mark = styled.New("› ", styled.Cyan.Bold(true))
		case row.from == 0:
			mark = styled.New("› ", styled.Dim)
		case i == 0:
			mark = styled.New("↑ ", styled.Dim)
		case i == height-1 && row.to < len(c.text):
			mark = styled.New("↓ ", styled.Dim)
		}
		line := styled.Join(mark, c.line(row.from, row.to))
		if c.text == "" {
			line = line.Add(c.placeholder, styled.Dim)
		}
		lines = append(lines, line)
	}
	column := gutter.Width() + c.line(rows[cursorRow].from, c.cursor).Width()
	return lines, image.Pt(min(column, width-1), cursorRow-top)
}
