// Package styled is text that is safe to draw, and its layout in rows. A Line is
// one run of text, a Block lays text out at a width and caches the rows, and a
// Pager scrolls through blocks.
//
// Text enters a Line only through New and Add, which spell out every control character,
// and nothing in it is ever read as markup. So a Line may hold anything that a
// model, a tool or a file has said.
package styled

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/uniseg"

	"agent/internal/transcript"
)

type span struct {
	text  string
	style tcell.Style
}

// Line is a run of styled text. It may hold tabs and line feeds until Wrap,
// Break or Clip has made rows of it.
type Line []span

// New returns text in one style.
func New(text string, style tcell.Style) Line {
	return Line(nil).Add(text, style)
}

// Add appends text, and like append may reuse l's storage.
func (l Line) Add(text string, style tcell.Style) Line {
	if text == "" {
		return l
	}
	return append(l, span{transcript.Printable(text), style})
}

// Join returns the lines one after another, in storage of its own.
func Join(lines ...Line) Line { return slices.Concat(lines...) }

// Spaces returns n spaces, or nothing if n is negative.
func Spaces(n int) Line { return New(strings.Repeat(" ", max(n, 0)), Plain) }

// Rule returns a faint horizontal line of n columns.
func Rule(n int) Line { return New(strings.Repeat("─", max(n, 0)), Dim) }

// In returns the same text in one style.
func (l Line) In(style tcell.Style) Line { return Line{{l.String(), style}} }

// Restyle returns the line with the bytes from one offset to another in a style.
func (l Line) Restyle(from, to int, style tcell.Style) Line {
	var out Line
	for _, s := range l {
		start, end := min(max(from, 0), len(s.text)), min(max(to, 0), len(s.text))
		out = append(out, span{s.text[:start], s.style}, span{s.text[start:end], style}, span{s.text[end:], s.style})
		from, to = from-len(s.text), to-len(s.text)
	}
	return slices.DeleteFunc(out, func(s span) bool { return s.text == "" })
}

// String is the text without its styles.
func (l Line) String() string {
	var text strings.Builder
	for _, s := range l {
		text.WriteString(s.text)
	}
	return text.String()
}

// Width is the number of columns that a row takes.
func (l Line) Width() int {
	total := 0
	for _, s := range l {
		for text := s.text; text != ""; {
			glyph, width := Glyph(text)
			text, total = text[len(glyph):], total+width
		}
	}
	return total
}

// Draw puts as much of a row at x, y as fits in width columns.
func (l Line) Draw(screen tcell.Screen, x, y, width int) {
	end := x + width
	for _, s := range l {
		for text := s.text; text != ""; {
			glyph, width := Glyph(text)
			if x+width > end {
				return
			}
			if width > 0 {
				screen.Put(x, y, glyph, s.style)
			}
			text, x = text[len(glyph):], x+width
		}
	}
}

// Glyph returns the first grapheme cluster of text, which is not empty, and its
// width in columns. A control character has no width.
func Glyph(text string) (glyph string, width int) {
	switch first := text[0]; {
	case first < ' ' || first == 0x7f:
		return text[:1], 0
	case first < utf8.RuneSelf && (len(text) == 1 || text[1] < utf8.RuneSelf):
		return text[:1], 1
	}
	glyph, _, width, _ = uniseg.FirstGraphemeClusterInString(text, -1)
	return glyph, width
}

// Head returns at most the first n bytes of text, and never part of a rune.
func Head(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for least := max(n-utf8.UTFMax, 0); n > least && !utf8.RuneStart(text[n]); {
		n--
	}
	return text[:n]
}

// Tail returns at most the last n bytes of text, and never part of a rune.
func Tail(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return strings.ToValidUTF8(text[len(text)-n:], "")
}

// Area is a band of the screen's rows. It always starts at the left edge.
type Area struct{ Y, Width, Height int }

// Contains reports whether the screen's row y is in the area.
func (a Area) Contains(y int) bool { return a.Y <= y && y < a.Y+a.Height }

// DrawRows draws rows one below another, starting at x, y.
func DrawRows(screen tcell.Screen, x, y, width int, rows []Line) {
	for i, row := range rows {
		row.Draw(screen, x, y+i, width)
	}
}

// DrawRight draws a row so that it ends one column before the right edge.
func DrawRight(screen tcell.Screen, y, width int, row Line) {
	indent := max(width-row.Width()-1, 0)
	row.Draw(screen, indent, y, width-indent)
}
