// Package edit is a text field with readline's keys, undo and any number of
// rows. The composer, the answers to questions and the filters of pickers all use it.
//
// A large paste is folded into a chip: a stretch of the text that is drawn as a
// short label, and that the keys treat as one character. All offsets count bytes
// of the whole text, and the cursor is never inside a chip.
//
// tview's TextArea is not used because it cannot say how many rows it needs, and
// sends control characters to the terminal.
package edit

import "agent/tui/styled"

// Undo keeps no more steps or bytes than these, but always keeps one step.
const (
	undoSteps = 200
	undoBytes = 32 << 20
)

// MaxSize is the most bytes that Ctrl+Y may grow a text to. It is more than a
// message may have, so that a message which is too long can still be cut down.
const MaxSize = 16 << 20

// Field is a text that is being edited. The zero value is an empty field.
type Field struct {
	Buffer
	// Placeholder is shown while the text is empty.
	Placeholder string
	// Mark, if set, replaces the "›" before the first row.
	Mark styled.Line
	// Killed is the text that Ctrl+Y inserts.
	Killed string

	undoStack []Buffer
	// previous is what the key before this one did, and current what this key has done.
	previous, current editKind

	top   int // the offset of the first row in view
	width int // the width at which the field was last laid out
}

// editKind tells which edits are undone together: consecutive ones of the same
// kind, unless that is otherEdit.
type editKind int

const (
	otherEdit editKind = iota
	typingEdit
	erasingEdit
	killingEdit
)

// Set replaces the whole text, and puts the cursor at its end.
func (f *Field) Set(text string) {
	if text != f.text {
		f.beginEdit(otherEdit)
	}
	f.Buffer = Buffer{text: text, cursor: len(text)}
}

// Insert adds text at the cursor.
func (f *Field) Insert(text string) {
	if text != "" {
		f.ReplaceFrom(f.cursor, text)
	}
}

// ReplaceFrom puts text in the place of what is between an earlier offset and the cursor.
func (f *Field) ReplaceFrom(offset int, text string) {
	f.beginEdit(otherEdit)
	f.replace(offset, f.cursor, text)
}

// beginEdit saves the buffer for undo, unless the coming edit continues the previous one.
func (f *Field) beginEdit(kind editKind) {
	f.current = kind
	if kind != otherEdit && kind == f.previous {
		return
	}
	f.undoStack = append(f.undoStack, f.Buffer)
	size := 0
	for _, b := range f.undoStack {
		size += len(b.text)
	}
	for len(f.undoStack) > undoSteps || size > undoBytes && len(f.undoStack) > 1 {
		size -= len(f.undoStack[0].text)
		f.undoStack[0], f.undoStack = Buffer{}, f.undoStack[1:]
	}
}

func (f *Field) undo() {
	if n := len(f.undoStack) - 1; n >= 0 {
		f.Buffer, f.undoStack = f.undoStack[n], f.undoStack[:n]
	}
}

// deleteTo removes and returns the text between the cursor and offset.
func (f *Field) deleteTo(offset int, kind editKind) string {
	from, to := min(f.cursor, offset), max(f.cursor, offset)
	deleted := f.text[from:to]
	if deleted != "" {
		f.beginEdit(kind)
		f.replace(from, to, "")
	}
	return deleted
}

// killTo is deleteTo that keeps the text for Ctrl+Y. Consecutive kills are kept as one text.
func (f *Field) killTo(offset int) {
	backwards := offset < f.cursor
	switch text := f.deleteTo(offset, killingEdit); {
	case text == "":
		f.current = f.previous
	case f.previous != killingEdit:
		f.Killed = text
	case backwards:
		f.Killed = text + f.Killed
	default:
		f.Killed += text
	}
}

// transpose swaps the glyphs on both sides of the cursor or, at the end of a line, the two before it.
func (f *Field) transpose() {
	b := f.Buffer
	if b.cursor == b.lineEnd() {
		b.cursor = b.glyphLeft()
	}
	from, to, unfolded := b.glyphLeft(), b.glyphRight(), b.betweenChips(b.cursor)
	if from < b.cursor && from >= max(unfolded.from, f.lineStart()) && to <= unfolded.to {
		f.beginEdit(otherEdit)
		f.replace(from, to, b.text[b.cursor:to]+b.text[from:b.cursor])
	}
}
