package tui

import (
	"strings"
	"unicode"

	"agent/tui/styled"
)

// The most that undo keeps, though never less than one step.
const (
	undoSteps = 200
	undoBytes = 32 << 20
)

// writing is a text, and a cursor between two of its glyphs or chips. It is a
// value: an edit changes no copy of it.
type writing struct {
	text   string
	cursor int
	chips  []chip
}

// draft is the text being written.
type draft struct {
	writing
	// killed is what Ctrl+Y puts back.
	killed string
	past   []writing
	// last is what the key before has done, and now what this one has.
	last, now editKind
}

// editKind tells the edits that join with the next of their kind.
type editKind int

const (
	otherEdit editKind = iota
	typingEdit
	erasingEdit
	killingEdit
)

func (d *draft) set(text string) {
	if text != d.text {
		d.begin(otherEdit)
	}
	d.writing = writing{text: text, cursor: len(text)}
}

// begin makes the edit that follows a step for undo, unless it continues one.
func (d *draft) begin(kind editKind) {
	if d.now = kind; kind != otherEdit && kind == d.last {
		return
	}
	d.past = append(d.past, d.writing)
	size := 0
	for _, w := range d.past {
		size += len(w.text)
	}
	for len(d.past) > undoSteps || size > undoBytes && len(d.past) > 1 {
		size -= len(d.past[0].text)
		d.past[0], d.past = writing{}, d.past[1:]
	}
}

func (d *draft) undo() {
	if n := len(d.past) - 1; n >= 0 {
		d.writing, d.past = d.past[n], d.past[:n]
	}
}

// replace puts text, and the cursor after it, between two offsets that are in no chip.
func (w *writing) replace(from, to int, text string) {
	var chips []chip
	for _, p := range w.chips {
		if shift := len(text) - (to - from); p.from >= to {
			chips = append(chips, chip{extent{p.from + shift, p.to + shift}, p.label})
		} else if p.to <= from {
			chips = append(chips, p)
		}
	}
	*w = writing{w.text[:from] + text + w.text[to:], from + len(text), chips}
}

func (d *draft) insert(text string) {
	if text != "" {
		d.begin(otherEdit)
		d.replace(d.cursor, d.cursor, text)
	}
}

// deleteTo removes, and returns, what is between the cursor and offset.
func (d *draft) deleteTo(offset int, kind editKind) string {
	from, to := min(d.cursor, offset), max(d.cursor, offset)
	deleted := d.text[from:to]
	if deleted != "" {
		d.begin(kind)
		d.replace(from, to, "")
	}
	return deleted
}

// killTo adds to what the key before has killed.
func (d *draft) killTo(offset int) {
	backwards := offset < d.cursor
	switch text := d.deleteTo(offset, killingEdit); {
	case text == "":
		d.now = d.last
	case d.last != killingEdit:
		d.killed = text
	case backwards:
		d.killed = text + d.killed
	default:
		d.killed += text
	}
}

// transpose swaps the glyphs around the cursor or, at the end of a line, before it.
func (d *draft) transpose() {
	w := d.writing
	if w.cursor == w.lineEnd() {
		w.cursor = w.glyphLeft()
	}
	from, to, run := w.glyphLeft(), w.glyphRight(), w.runAround(w.cursor)
	if from < w.cursor && from >= max(run.from, d.lineStart()) && to <= run.to {
		d.begin(otherEdit)
		d.replace(from, to, w.text[w.cursor:to]+w.text[from:w.cursor])
	}
}

// The methods below return an offset, and move nothing.

func (w *writing) glyphLeft() int {
	if p, is := w.chipTo(w.cursor); is {
		return p.from
	}
	// Glyphs can only be told apart going forwards.
	at := w.cursor - len(styled.Tail(w.text[w.runAround(w.cursor).from:w.cursor], 256))
	for at < w.cursor {
		glyph, _ := styled.Glyph(w.text[at:w.cursor])
		if at+len(glyph) == w.cursor {
			break
		}
		at += len(glyph)
	}
	return at
}

func (w *writing) glyphRight() int {
	if p, is := w.chipFrom(w.cursor); is {
		return p.to
	}
	if w.cursor == len(w.text) {
		return w.cursor
	}
	glyph, _ := styled.Glyph(w.text[w.cursor:w.runAround(w.cursor).to])
	return w.cursor + len(glyph)
}

// wordLeft and wordRight take a chip for a word.
func (w *writing) wordLeft(inWord func(rune) bool) int {
	from := w.runAround(w.cursor).from
	rest := strings.TrimRightFunc(w.text[from:w.cursor], func(r rune) bool { return !inWord(r) })
	if p, is := w.chipTo(from); is && rest == "" {
		return p.from
	}
	return from + len(strings.TrimRightFunc(rest, inWord))
}

func (w *writing) wordRight() int {
	to := w.runAround(w.cursor).to
	rest := strings.TrimLeftFunc(w.text[w.cursor:to], func(r rune) bool { return !alphanumeric(r) })
	if p, is := w.chipFrom(to); is && rest == "" {
		return p.to
	}
	return to - len(strings.TrimLeftFunc(rest, alphanumeric))
}

func (w *writing) lineStart() int {
	for at := w.cursor; ; {
		from := w.runAround(at).from
		newline := strings.LastIndexByte(w.text[from:at], '\n')
		p, is := w.chipTo(from)
		if newline >= 0 || !is {
			return from + newline + 1
		}
		at = p.from
	}
}

func (w *writing) lineEnd() int {
	for at := w.cursor; ; {
		to := w.runAround(at).to
		line, _, ends := strings.Cut(w.text[at:to], "\n")
		p, is := w.chipFrom(to)
		if ends || !is {
			return at + len(line)
		}
		at = p.to
	}
}

// A word is made of these for readline's Alt keys, and of those for Ctrl+W.
func alphanumeric(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }
func notSpace(r rune) bool     { return !unicode.IsSpace(r) }
