// Package sheet has the pickers, viewers and confirmations that cover the transcript
// and the draft until Esc, and the stack on which they are opened.
package sheet

import (
	"slices"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/tui/list"
	"agent/tui/search"
	"agent/tui/styled"
)

// Sheet is one page of a Stack.
type Sheet interface {
	Title() styled.Line
	// Hint names the sheet's keys other than Esc, each followed by " · ".
	Hint() string
	Key(*tcell.EventKey)
	Paste(text string)
	Scroll(n int)
	Page(direction int)
	Draw(screen tcell.Screen, at styled.Area, focused bool)
}

// The messages that a Stack sends.
type (
	// Opened means that a sheet has been opened.
	Opened struct{}
	// Dismissed means that the user has closed a sheet with Esc or Ctrl+C.
	Dismissed struct{ At time.Time }
)

// Stack holds the open sheets. Only the top one is drawn, and gets keys.
type Stack struct {
	sheets []Sheet
	send   func(msg any)
}

// NewStack returns an empty stack.
func NewStack(send func(msg any)) *Stack { return &Stack{send: send} }

// Open puts a sheet on top.
func (s *Stack) Open(sheet Sheet) {
	s.sheets = append(s.sheets, sheet)
	s.send(Opened{})
}

// Close removes the top sheet.
func (s *Stack) Close() { s.sheets = s.sheets[:len(s.sheets)-1] }

// CloseAll removes every sheet.
func (s *Stack) CloseAll() { s.sheets = nil }

// Top returns the top sheet, or nil if none is open.
func (s *Stack) Top() Sheet {
	if len(s.sheets) == 0 {
		return nil
	}
	return s.sheets[len(s.sheets)-1]
}

// Has reports whether a sheet is open, on top or not.
func (s *Stack) Has(sheet Sheet) bool { return slices.Contains(s.sheets, sheet) }

// Sources returns the searchable views of the open sheets, the top one last.
func (s *Stack) Sources() (sources []search.Source) {
	for _, sheet := range s.sheets {
		switch sheet := sheet.(type) {
		case *Viewer:
			sources = append(sources, sheet.Source)
		case *confirmation:
			sources = append(sources, sheet.Text)
		}
	}
	return sources
}

// Ticks reports whether the top sheet shows a clock, and so needs a frame each second.
func (s *Stack) Ticks() bool {
	p, isPicker := s.Top().(*Picker)
	return isPicker && slices.ContainsFunc(p.list.Items, func(it list.Item) bool { return it.Ticks })
}

// Key closes the top sheet for Esc and Ctrl+C, and gives it any other key.
func (s *Stack) Key(key *tcell.EventKey) {
	if key.Key() == tcell.KeyEsc || key.Key() == tcell.KeyCtrlC {
		s.Close()
		s.send(Dismissed{key.When()})
	} else {
		s.Top().Key(key)
	}
}

// Draw draws the top sheet below its title. While the sheet has the focus, its keys are named below it.
func (s *Stack) Draw(screen tcell.Screen, at styled.Area, focused bool) {
	top := s.Top()
	if at.Height < 3 {
		top.Draw(screen, at, focused)
		return
	}
	styled.TitledRule(top.Title(), at.Width).Draw(screen, 0, at.Y, at.Width)
	top.Draw(screen, styled.Area{Y: at.Y + 1, Width: at.Width, Height: at.Height - 2}, focused)
	if focused {
		hint := styled.Join(styled.Gutter, styled.New(top.Hint()+"Esc to go back", styled.Dim))
		hint.Clip(at.Width).Draw(screen, 0, at.Y+at.Height-1, at.Width)
	}
}
