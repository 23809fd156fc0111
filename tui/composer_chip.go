package tui

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"agent/tui/styled"
)

// A paste that is past either of these is folded.
const (
	foldLines      = 10
	foldCharacters = 1000
)

// chip is a part of the text that is shown as its label, and is one glyph to the keys.
type chip struct {
	extent
	label string
}

// insertFolded is insert for text that may be too much to show.
func (d *draft) insertFolded(text string) {
	from := d.cursor
	d.insert(text)
	d.fold(from, d.cursor)
}

// fold makes a chip of the text between two offsets, if that is too much to show.
func (w *writing) fold(from, to int) {
	text := w.text[from:to]
	lines, characters := strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1, utf8.RuneCountInString(text)
	size := english.Plural(lines, "line", "lines")
	if lines <= foldLines {
		if size = english.Plural(characters, "character", "characters"); characters <= foldCharacters {
			return
		}
	}
	w.chips = append(w.chips, chip{extent{from, to}, "[Pasted " + size + "]"})
	slices.SortFunc(w.chips, func(a, b chip) int { return a.from - b.from })
}

// folds is the chips as they are saved.
func (w *writing) folds() (folds [][2]int) {
	for _, p := range w.chips {
		folds = append(folds, [2]int{p.from, p.to})
	}
	return folds
}

// refold brings saved chips back, as far as they fit the text.
func (w *writing) refold(folds [][2]int) {
	at := 0
	within := func(offset int) int {
		at += len(styled.Head(w.text[at:], max(offset-at, 0)))
		return at
	}
	for _, f := range folds {
		w.fold(within(f[0]), within(f[1]))
	}
}

// unfold opens the last chip that starts at or before the cursor, or else the first.
func (d *draft) unfold() {
	if len(d.chips) == 0 {
		return
	}
	at := 0
	for at+1 < len(d.chips) && d.chips[at+1].from <= d.cursor {
		at++
	}
	d.begin(otherEdit)
	d.chips = slices.Concat(d.chips[:at], d.chips[at+1:])
}

func (w *writing) chipFrom(offset int) (chip, bool) {
	return w.findChip(func(p chip) bool { return p.from == offset })
}

func (w *writing) chipTo(offset int) (chip, bool) {
	return w.findChip(func(p chip) bool { return p.to == offset })
}

func (w *writing) findChip(is func(chip) bool) (chip, bool) {
	if at := slices.IndexFunc(w.chips, is); at >= 0 {
		return w.chips[at], true
	}
	return chip{}, false
}

// runAround is the text on both sides of an offset, up to the chips.
func (w *writing) runAround(offset int) extent {
	from := 0
	for _, p := range w.chips {
		if p.from >= offset {
			return extent{from, p.from}
		}
		from = p.to
	}
	return extent{from, len(w.text)}
}

// placeOf counts the bytes before an offset, with a chip as one. offsetOf is its inverse.
func (w *writing) placeOf(offset int) int {
	place := offset
	for _, p := range w.chips {
		if p.to <= offset {
			place -= p.to - p.from - 1
		}
	}
	return place
}

func (w *writing) offsetOf(place int) int {
	for _, p := range w.chips {
		if p.from < place {
			place += p.to - p.from - 1
		}
	}
	return place
}
