package sheet

import (
	"github.com/gdamore/tcell/v2"

	"agent/tui/search"
	"agent/tui/styled"
)

// Viewer is a sheet to read and search.
type Viewer struct {
	search.Source
	Heading func() styled.Line
	// Keys, if set, is offered each key first, and KeysHint names the keys that it takes.
	Keys     func(*tcell.EventKey) bool
	KeysHint string
}

// View opens a viewer on fixed blocks.
func (s *Stack) View(title string, blocks []*styled.Block) {
	s.Open(&Viewer{Source: search.NewText(blocks), Heading: func() styled.Line { return styled.New(styled.Inline(title), styled.Bold) }})
}

// Title implements Sheet.
func (v *Viewer) Title() styled.Line { return v.Heading() }

// Paste does nothing.
func (*Viewer) Paste(string) {}

// Hint implements Sheet.
func (v *Viewer) Hint() string {
	if v.Keys != nil {
		return v.KeysHint + " · Ctrl+S to search · "
	}
	return "↑/↓ or PgUp/PgDn to scroll · Ctrl+S to search · "
}

// Key implements Sheet.
func (v *Viewer) Key(key *tcell.EventKey) {
	switch k := key.Key(); {
	case v.Keys != nil && v.Keys(key):
	case k == tcell.KeyUp:
		v.Scroll(-1)
	case k == tcell.KeyDown:
		v.Scroll(1)
	case k == tcell.KeyHome:
		v.ToStart()
	case k == tcell.KeyEnd:
		v.ToEnd()
	}
}
