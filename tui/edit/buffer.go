package edit

import (
	"strings"
	"unicode"

	"agent/tui/styled"
)

// Buffer is a text, its chips and a cursor. It is a value: a copy is a snapshot
// that later edits do not change, and assigning one to a Field restores it.
type Buffer struct {
	text   string
	cursor int
	chips  []chip
}

// span is the part of a text between two offsets.
type span struct{ from, to int }

// Text returns the whole text, including what chips hide.
func (b *Buffer) Text() string { return b.text }

// Cursor returns the cursor's offset in Text.
func (b *Buffer) Cursor() int { return b.cursor }

// BeforeCursor returns the text between the cursor and the nearest chip to its left, or the start.
func (b *Buffer) BeforeCursor() string { return b.text[b.betweenChips(b.cursor).from:b.cursor] }

// replace puts text between two offsets, neither of which is inside a chip, and moves the cursor after it.
func (b *Buffer) replace(from, to int, text string) {
	var chips []chip
	for _, c := range b.chips {
		if shift := len(text) - (to - from); c.from >= to {
			chips = append(chips, chip{span{c.from + shift, c.to + shift}, c.label})
		} else if c.to <= from {
			chips = append(chips, c)
		}
	}
	*b = Buffer{b.text[:from] + text + b.text[to:], from + len(text), chips}
}

// The methods below return the offset that a key moves to. They do not move the cursor.

func (b *Buffer) glyphLeft() int {
	if c, ok := b.chipTo(b.cursor); ok {
		return c.from
	}
	// The boundaries of glyphs can only be found going forwards, so start a little way back.
	at := b.cursor - len(styled.Tail(b.BeforeCursor(), 256))
	for at < b.cursor {
		glyph, _ := styled.Glyph(b.text[at:b.cursor])
		if at+len(glyph) == b.cursor {
			break
		}
		at += len(glyph)
	}
	return at
}

func (b *Buffer) glyphRight() int {
	if c, ok := b.chipFrom(b.cursor); ok {
		return c.to
	}
	if b.cursor == len(b.text) {
		return b.cursor
	}
	glyph, _ := styled.Glyph(b.text[b.cursor:b.betweenChips(b.cursor).to])
	return b.cursor + len(glyph)
}

// wordLeft and wordRight treat a chip as a word.
func (b *Buffer) wordLeft(inWord func(rune) bool) int {
	from := b.betweenChips(b.cursor).from
	rest := strings.TrimRightFunc(b.text[from:b.cursor], func(r rune) bool { return !inWord(r) })
	if c, ok := b.chipTo(from); ok && rest == "" {
		return c.from
	}
	return from + len(strings.TrimRightFunc(rest, inWord))
}

func (b *Buffer) wordRight() int {
	to := b.betweenChips(b.cursor).to
	rest := strings.TrimLeftFunc(b.text[b.cursor:to], func(r rune) bool { return !alphanumeric(r) })
	if c, ok := b.chipFrom(to); ok && rest == "" {
		return c.to
	}
	return to - len(strings.TrimLeftFunc(rest, alphanumeric))
}

func (b *Buffer) lineStart() int {
	for at := b.cursor; ; {
		from := b.betweenChips(at).from
		newline := strings.LastIndexByte(b.text[from:at], '\n')
		c, ok := b.chipTo(from)
		if newline >= 0 || !ok {
			return from + newline + 1
		}
		at = c.from
	}
}

func (b *Buffer) lineEnd() int {
	for at := b.cursor; ; {
		to := b.betweenChips(at).to
		line, _, ends := strings.Cut(b.text[at:to], "\n")
		c, ok := b.chipFrom(to)
		if ends || !ok {
			return at + len(line)
		}
		at = c.to
	}
}

// As in readline, a word is alphanumeric for the Alt keys, and anything but spaces for Ctrl+W.
func alphanumeric(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }
func notSpace(r rune) bool     { return !unicode.IsSpace(r) }
