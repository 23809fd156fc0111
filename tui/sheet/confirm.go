package sheet

import (
	"slices"

	"github.com/gdamore/tcell/v2"

	"agent/tui/edit"
	"agent/tui/list"
	"agent/tui/search"
	"agent/tui/styled"
)

// Choice is one answer to a confirmation.
type Choice struct {
	Name string
	Do   func()
}

// confirmation is a sheet with a list of choices above a text that explains them.
type confirmation struct {
	*search.Text
	title   string
	stack   *Stack
	choices []Choice
	list    list.List
}

// Confirm opens a confirmation, which closes before a choice is carried out. Cancel is
// added and selected, so that pressing Enter again and again does nothing that was not read.
func (s *Stack) Confirm(title string, body []*styled.Block, choices ...Choice) {
	choices = slices.Insert(choices, 0, Choice{"Cancel", func() {}})
	c := &confirmation{Text: search.NewText(body), stack: s, title: title, choices: choices}
	for _, choice := range choices {
		c.list.Items = append(c.list.Items, list.Item{Name: choice.Name})
	}
	s.Open(c)
}

func (c *confirmation) Title() styled.Line { return styled.New(styled.Inline(c.title), styled.Bold) }
func (*confirmation) Hint() string         { return "↑/↓ and Enter to choose · PgUp/PgDn to scroll · " }
func (*confirmation) Paste(string)         {}

func (c *confirmation) Key(key *tcell.EventKey) {
	if edit.IsEnter(key) {
		c.stack.Close()
		c.choices[c.list.At].Do()
	} else {
		c.list.Scroll(edit.Vertical(key))
	}
}

func (c *confirmation) Draw(screen tcell.Screen, at styled.Area, focused bool) {
	rows := c.list.Rows(at.Width-1, at.Height)
	styled.DrawRows(screen, 0, at.Y, at.Width, rows)
	c.Text.Draw(screen, styled.Area{Y: at.Y + len(rows) + 1, Width: at.Width, Height: max(at.Height-len(rows)-1, 0)}, focused)
}
