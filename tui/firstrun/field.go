package firstrun

import (
	"strings"

	"github.com/gdamore/tcell/v2"

	"agent/tui/edit"
	"agent/tui/styled"
)

// fieldRows is the most rows that a field takes before it scrolls.
const fieldRows = 6

// field is a page that asks for one line of text.
type field struct {
	title, note string
	input       edit.Field
	masked      bool
	maxPaste    int
	enter       func(text string)
}

func (f *field) Title() styled.Line { return styled.New(f.title, styled.Bold) }
func (*field) Hint() string         { return "Enter to go on · Ctrl+U to clear · " }
func (*field) Scroll(int)           {}
func (*field) Page(int)             {}

func (f *field) Key(key *tcell.EventKey) bool {
	if edit.IsEnter(key) {
		f.enter(f.input.Text())
	} else if !edit.IsNewline(key) && key.Key() != tcell.KeyTab {
		f.input.Key(key)
	}
	return true
}

// Paste keeps one byte more than maxPaste, so that a longer key is refused instead of being cut short.
func (f *field) Paste(text string) {
	f.input.Insert(styled.Head(strings.TrimSpace(text), f.maxPaste+1))
}

func (f *field) Draw(screen tcell.Screen, at styled.Area, focused bool) {
	input := &f.input
	if f.masked {
		input = input.Masked()
	}
	rows := min(input.Height(at.Width), fieldRows, at.Height)
	input.Draw(screen, styled.Area{Y: at.Y, Width: at.Width, Height: rows}, focused)
	note := styled.Hang(styled.Gutter, styled.Gutter, styled.New(f.note, styled.Dim).Wrap(max(at.Width-styled.Gutter.Width(), 1)))
	styled.DrawRows(screen, 0, at.Y+rows+1, at.Width, note[:min(len(note), max(at.Height-rows-1, 0))])
}
