package tui

import (
	"strings"
	"unicode/utf8"

	"github.com/gdamore/tcell/v2"

	"agent/internal/config"
	"agent/tui/styled"
)

// setupField asks for one line of text.
type setupField struct {
	name, note string
	input      *input
	masked     bool
	enter      func(text string)
}

func (f *setupField) title() styled.Line { return styled.New(f.name, styled.Bold) }
func (*setupField) hint() string         { return "Enter to go on · Ctrl+U to clear · " }

func (f *setupField) key(key *tcell.EventKey) {
	if isEnter(key) {
		f.enter(f.input.text)
	} else if !isNewline(key) && key.Key() != tcell.KeyTab {
		f.input.edit(key)
	}
}

// paste keeps one byte more than a key may have, so that a longer one is refused and not cut.
func (f *setupField) paste(text string) {
	f.input.insert(styled.Head(strings.TrimSpace(text), config.MaxKeySize+1))
}

func (f *setupField) draw(screen tcell.Screen, y, width, height int, focused bool) {
	in := f.input
	if f.masked {
		mask := func(text string) string { return strings.Repeat("•", utf8.RuneCountInString(text)) }
		in = newInput(mask(in.text), in.placeholder, nil)
		in.cursor = len(mask(f.input.text[:f.input.cursor]))
	}
	in.focused = focused
	rows := min(in.height(width), inputRows, height)
	drawAt(screen, in, y, width, rows)
	note := styled.Hang(gutter, gutter, styled.New(f.note, styled.Dim).Wrap(max(width-gutter.Width(), 1)))
	drawRows(screen, 0, y+rows+1, width, note[:min(len(note), max(height-rows-1, 0))])
}
