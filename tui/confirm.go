package tui

import (
	"slices"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"agent/tui/styled"
)

// outcome is one answer to a confirmation.
type outcome struct {
	name string
	do   func()
}

// confirmation is a sheet that shows what is at stake, under the ways to go on. It
// opens on Cancel, so that no number of Enters does anything unread.
type confirmation struct {
	name    string
	body    *textView
	answers list
	choose  func(at int)
}

// confirm opens a confirmation, which closes before an outcome is carried out.
func (c *controller) confirm(title string, body []*styled.Block, outcomes ...outcome) {
	outcomes = slices.Insert(outcomes, 0, outcome{"Cancel", func() {}})
	s := &confirmation{name: title, body: &textView{Box: tview.NewBox(), blocks: body}}
	for _, o := range outcomes {
		s.answers.items = append(s.answers.items, item{name: o.name})
	}
	s.choose = func(at int) {
		c.closeSheet()
		outcomes[at].do()
	}
	c.open(s)
}

func (s *confirmation) title() styled.Line { return styled.New(inline(s.name), styled.Bold) }
func (s *confirmation) hint() string       { return "↑/↓ and Enter to choose · PgUp/PgDn to scroll · " }
func (s *confirmation) ticks() bool        { return false }
func (s *confirmation) paste(string)       {}
func (s *confirmation) scroll(n int)       { s.body.scroll(n) }
func (s *confirmation) page(direction int) { s.body.page(direction) }

func (s *confirmation) key(key *tcell.EventKey) {
	switch k := key.Key(); {
	case k == tcell.KeyUp, k == tcell.KeyCtrlP:
		s.answers.scroll(-1)
	case k == tcell.KeyDown, k == tcell.KeyCtrlN:
		s.answers.scroll(1)
	case isEnter(key):
		s.choose(s.answers.at)
	}
}

func (s *confirmation) draw(screen tcell.Screen, y, width, height int, _ bool) {
	answers := s.answers.rows(width-1, height)
	drawRows(screen, 0, y, width, answers)
	drawAt(screen, s.body, y+len(answers)+1, width, max(height-len(answers)-1, 0))
}
