package tui

import (
	"strings"
	"unicode"

	"agent/tui/styled"
)

// draft is the text being written, and a cursor between two of its glyphs.
type draft struct {
	text   string
	cursor int
	// killed is what Ctrl+Y puts back.
	killed string
}

func (d *draft) set(text string) { d.text, d.cursor = text, len(text) }

func (d *draft) insert(text string) {
	d.text = d.text[:d.cursor] + text + d.text[d.cursor:]
	d.cursor += len(text)
}

// deleteTo removes, and returns, what is between the cursor and offset.
func (d *draft) deleteTo(offset int) string {
	from, to := min(d.cursor, offset), max(d.cursor, offset)
	deleted := d.text[from:to]
	d.text, d.cursor = d.text[:from]+d.text[to:], from
	return deleted
}

func (d *draft) killTo(offset int) {
	if offset != d.cursor {
		d.killed = d.deleteTo(offset)
	}
}

// The methods below return an offset, and move nothing.

func (d *draft) glyphLeft() int {
	// Glyphs can only be told apart going forwards.
	at := d.cursor - len(styled.Tail(d.text[:d.cursor], 256))
	for at < d.cursor {
		glyph, _ := styled.Glyph(d.text[at:d.cursor])
		if at+len(glyph) == d.cursor {
			break
		}
		at += len(glyph)
	}
	return at
}

func (d *draft) glyphRight() int {
	if d.cursor == len(d.text) {
		return d.cursor
	}
	glyph, _ := styled.Glyph(d.text[d.cursor:])
	return d.cursor + len(glyph)
}

func (d *draft) wordLeft() int {
	return len(strings.TrimRightFunc(strings.TrimRightFunc(d.text[:d.cursor], unicode.IsSpace), inWord))
}

func (d *draft) wordRight() int {
	return len(d.text) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(d.text[d.cursor:], unicode.IsSpace), inWord))
}

func (d *draft) lineStart() int { return strings.LastIndexByte(d.text[:d.cursor], '\n') + 1 }

func (d *draft) lineEnd() int {
	line, _, _ := strings.Cut(d.text[d.cursor:], "\n")
	return d.cursor + len(line)
}

func inWord(r rune) bool { return !unicode.IsSpace(r) }
