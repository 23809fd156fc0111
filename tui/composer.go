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
}

// extent is the part of the draft that is on one row.
type extent struct{ from, to int }

// edit applies a key, and ignores one that means nothing here.
func (c *composer) edit(key *tcell.EventKey) {
	byWord := key.Modifiers()&(tcell.ModAlt|tcell.ModCtrl) != 0
	left, right := c.glyphLeft, c.glyphRight
	if byWord {
		left, right = c.wordLeft, c.wordRight
	}
	if isNewline(key) {
		c.insert("\n")
		return
	}
	switch key.Key() {
	case tcell.KeyRune:
		c.editRune(key.Rune(), key.Modifiers())
	case tcell.KeyTab:
		c.insert("\t")
	case tcell.KeyLeft:
		c.cursor = left()
	case tcell.KeyRight:
		c.cursor = right()
	case tcell.KeyCtrlB:
		c.cursor = c.glyphLeft()
	case tcell.KeyCtrlF:
		c.cursor = c.glyphRight()
	case tcell.KeyUp:
		c.moveRow(-1)
	case tcell.KeyDown:
		c.moveRow(1)
	case tcell.KeyHome, tcell.KeyCtrlA:
		c.cursor = c.lineStart()
	case tcell.KeyEnd, tcell.KeyCtrlE:
		c.cursor = c.lineEnd()
	case tcell.KeyBackspace:
		c.deleteTo(left())
	case tcell.KeyDelete:
		c.deleteTo(right())
	case tcell.KeyCtrlH:
		c.deleteTo(c.glyphLeft())
	case tcell.KeyCtrlD:
		c.deleteTo(c.glyphRight())
	case tcell.KeyCtrlW:
		c.killTo(c.wordLeft())
	case tcell.KeyCtrlU:
		c.killTo(c.lineStart())
	case tcell.KeyCtrlK:
		c.killTo(max(c.lineEnd(), c.glyphRight()))
	case tcell.KeyCtrlY:
		c.insert(c.killed)
	}
}

func (c *composer) editRune(r rune, mod tcell.ModMask) {
	switch {
	case mod&^tcell.ModShift == 0:
		c.insert(string(r))
	case mod != tcell.ModAlt:
	case r == 'b':
		c.cursor = c.wordLeft()
	case r == 'f':
		c.cursor = c.wordRight()
	case r == 'd':
		c.killTo(c.wordRight())
	}
}

// isNewline knows Alt+Enter also as older terminals send it, which is Alt+Ctrl+M.
func isNewline(key *tcell.EventKey) bool {
	switch key.Key() {
	case tcell.KeyCtrlJ, tcell.KeyLF:
		return true
	case tcell.KeyEnter:
		return key.Modifiers() != 0
	default:
		return key.Key() == tcell.KeyRune && key.Rune() == 'm' && key.Modifiers() == tcell.ModAlt|tcell.ModCtrl
	}
}

// shown is how a piece of the draft appears.
func shown(text string) styled.Line {
	return styled.New(strings.ReplaceAll(text, "\t", strings.Repeat(" ", styled.TabWidth)), styled.Plain)
}

// step returns the size in bytes and in columns of the first glyph of text.
func step(text string) (size, width int) {
	glyph, width := styled.Glyph(text)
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
	from := len(styled.Head(c.text, max(c.cursor/reach-1, 0)*reach))
	end := len(styled.Head(c.text, c.cursor+reach+utf8.UTFMax))
	used, gap := 0, from
	for at := from; at < end; {
		size, columns := step(c.text[at:end])
		hangs := c.text[at] == ' ' && used == width
		switch {
		case c.text[at] == '\n':
			rows = append(rows, extent{from, at})
			from, at, used = at+1, at+1, 0
		case used+columns > width && at > from && !hangs:
			if gap > from {
				at = gap
			}
			rows = append(rows, extent{from, at})
			from, used = at, 0
		default:
			if c.text[at] == ' ' {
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
	rows, _ := c.extents(width)
	return len(rows)
}

func (c *composer) moveRow(direction int) {
	_, _, width, _ := c.GetRect()
	rows, row := c.extents(width)
	column := shown(c.text[rows[row].from:c.cursor]).Width()
	if row += direction; row < 0 || row >= len(rows) {
		return
	}
	for c.cursor = rows[row].from; c.cursor < rows[row].to; {
		size, columns := step(c.text[c.cursor:])
		if column -= columns; column < 0 || rowOf(rows, c.cursor+size) != row {
			return
		}
		c.cursor += size
	}
}

func (c *composer) Draw(screen tcell.Screen) {
	x, y, width, height := c.GetRect()
	if height < 1 {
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
		case row.from == 0 && c.focused:
			mark = styled.New("› ", styled.Cyan.Bold(true))
		case row.from == 0:
			mark = styled.New("› ", styled.Dim)
		case i == 0:
			mark = styled.New("↑ ", styled.Dim)
		case i == height-1 && row.to < len(c.text):
			mark = styled.New("↓ ", styled.Dim)
		}
		line := styled.Join(mark, shown(c.text[row.from:row.to]))
		if c.text == "" {
			line = line.Add(c.placeholder, styled.Dim)
		}
		lines = append(lines, line)
	}
	column := gutter.Width() + shown(c.text[rows[cursorRow].from:c.cursor]).Width()
	return lines, image.Pt(min(column, width-1), cursorRow-top)
}
