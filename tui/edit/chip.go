package edit

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"agent/tui/styled"
)

// A paste with more lines or more characters than these is folded into a chip.
const (
	FoldLines      = 10
	FoldCharacters = 1000
)

// chip is a part of the text that is drawn as its label, and that the keys treat as one glyph.
type chip struct {
	span
	label string
}

// InsertFolded is Insert that makes a chip of a large text.
func (f *Field) InsertFolded(text string) {
	from := f.cursor
	f.Insert(text)
	f.fold(from, f.cursor)
}

// fold makes a chip of the text between two offsets, if that text is large.
func (b *Buffer) fold(from, to int) {
	text := b.text[from:to]
	lines, characters := strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1, utf8.RuneCountInString(text)
	size := english.Plural(lines, "line", "lines")
	if lines <= FoldLines {
		if characters <= FoldCharacters {
			return
		}
		size = english.Plural(characters, "character", "characters")
	}
	b.chips = append(b.chips, chip{span{from, to}, "[Pasted " + size + "]"})
	slices.SortFunc(b.chips, func(x, y chip) int { return x.from - y.from })
}

// Folds returns the start and the end of each chip, to be saved with the text.
func (b *Buffer) Folds() (folds [][2]int) {
	for _, c := range b.chips {
		folds = append(folds, [2]int{c.from, c.to})
	}
	return folds
}

// Refold restores the chips that Folds returned. Offsets that no longer fit the text are cut to fit.
func (b *Buffer) Refold(folds [][2]int) {
	at := 0
	within := func(offset int) int {
		at += len(styled.Head(b.text[at:], max(offset-at, 0)))
		return at
	}
	for _, f := range folds {
		b.fold(within(f[0]), within(f[1]))
	}
}

// unfold opens the last chip that starts at or before the cursor, or else the first.
func (f *Field) unfold() {
	if len(f.chips) == 0 {
		return
	}
	at := 0
	for at+1 < len(f.chips) && f.chips[at+1].from <= f.cursor {
		at++
	}
	f.beginEdit(otherEdit)
	f.chips = slices.Concat(f.chips[:at], f.chips[at+1:])
}

func (b *Buffer) chipFrom(offset int) (chip, bool) {
	return b.findChip(func(c chip) bool { return c.from == offset })
}

func (b *Buffer) chipTo(offset int) (chip, bool) {
	return b.findChip(func(c chip) bool { return c.to == offset })
}

func (b *Buffer) findChip(matches func(chip) bool) (chip, bool) {
	if at := slices.IndexFunc(b.chips, matches); at >= 0 {
		return b.chips[at], true
	}
	return chip{}, false
}

// betweenChips returns the text around an offset, up to the nearest chip on each side.
func (b *Buffer) betweenChips(offset int) span {
	from := 0
	for _, c := range b.chips {
		if c.from >= offset {
			return span{from, c.from}
		}
		from = c.to
	}
	return span{from, len(b.text)}
}

// foldedOffset converts an offset to what it would be if each chip were one byte long.
func (b *Buffer) foldedOffset(offset int) int {
	folded := offset
	for _, c := range b.chips {
		if c.to <= offset {
			folded -= c.to - c.from - 1
		}
	}
	return folded
}

// fullOffset is the inverse of foldedOffset.
func (b *Buffer) fullOffset(folded int) int {
	for _, c := range b.chips {
		if c.from < folded {
			folded += c.to - c.from - 1
		}
	}
	return folded
}
