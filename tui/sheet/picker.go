package sheet

import (
	"cmp"
	"slices"

	"github.com/gdamore/tcell/v2"

	"agent/tui/edit"
	"agent/tui/list"
	"agent/tui/styled"
)

// Picker is a sheet that offers items, filtered by what the user types.
type Picker struct {
	Name string
	// Items are the fixed items. Source, if set, is called for each frame instead, so that
	// the items may change. The selection then stays with its item's ID.
	Items  []list.Item
	Source func() []list.Item
	// Empty is shown while there are no items, and Placeholder while nothing is typed.
	Empty, Placeholder string
	// Custom, if set, may make an item from a filter that is no item's name.
	Custom func(filter string) (list.Item, bool)
	// Contents, if set, returns the items that match the filter by more than their names, and whether it is still
	// looking for them. It is called for each frame, and must not block.
	Contents func(filter string, items []list.Item) (found []list.Item, searching bool)

	searching bool
	actions   []Action
	list      list.List
	filter    edit.Field
	height    int
}

// Action is what a key does to the selected item. The picker stays open unless Do closes it.
type Action struct {
	Key  tcell.Key
	Hint string
	Do   func(id string)
}

// Pick opens a picker with its current item selected. Enter calls enter, and hint says what that does.
func (s *Stack) Pick(p *Picker, hint string, enter func(id string), others ...Action) {
	p.actions = slices.Insert(others, 0, Action{tcell.KeyEnter, hint, enter})
	p.filter.Placeholder = cmp.Or(p.Placeholder, "Type to search")
	p.refresh()
	p.list.At = max(slices.IndexFunc(p.list.Items, func(it list.Item) bool { return it.Current }), 0)
	s.Open(p)
}

func (p *Picker) refresh() {
	if p.Source != nil {
		p.Items = p.Source()
	}
	before, _ := p.list.Selected()
	items, resembling := list.Search(p.Items, p.filter.Text())
	if p.Custom != nil {
		if custom, ok := p.Custom(p.filter.Text()); ok && (len(items) == 0 || items[0].ID != custom.ID) {
			resembling = slices.Insert(resembling, 0, custom)
		}
	}
	if p.Contents != nil {
		if p.searching && p.list.At == 0 {
			before = list.Item{} // The selection stays on the best match, which may be about to arrive.
		}
		var found []list.Item
		found, p.searching = p.Contents(p.filter.Text(), p.Items)
		found = without(found, items)
		items, resembling = slices.Concat(items, found), without(resembling, found)
	}
	p.list.Items = slices.Concat(items, resembling)
	if at := slices.IndexFunc(p.list.Items, func(it list.Item) bool { return it.ID == before.ID }); at >= 0 {
		p.list.At = at
	}
	p.list.Scroll(0) // If the selected item is gone, this selects its neighbour.
}

// without returns the items whose IDs are not among those of others.
func without(items, others []list.Item) []list.Item {
	taken := map[string]bool{}
	for _, it := range others {
		taken[it.ID] = true
	}
	return slices.DeleteFunc(items, func(it list.Item) bool { return taken[it.ID] })
}

// Title implements Sheet.
func (p *Picker) Title() styled.Line { return styled.New(p.Name, styled.Bold) }

// Hint implements Sheet.
func (p *Picker) Hint() string {
	if len(p.list.Items) == 0 {
		return ""
	}
	hint := "↑/↓ to move · "
	for _, a := range p.actions {
		hint += a.Hint + " · "
	}
	return hint
}

// Key implements Sheet.
func (p *Picker) Key(key *tcell.EventKey) {
	at := slices.IndexFunc(p.actions, func(a Action) bool { return a.Key == key.Key() })
	switch {
	case at >= 0:
		if it, found := p.list.Selected(); found {
			p.actions[at].Do(it.ID)
		}
	case edit.Vertical(key) != 0:
		p.list.Step(edit.Vertical(key))
	case !edit.IsNewline(key) && key.Key() != tcell.KeyTab:
		p.editFilter(func() { p.filter.Key(key) })
	}
}

// Paste adds text to the filter.
func (p *Picker) Paste(text string) { p.editFilter(func() { p.filter.Insert(styled.Inline(text)) }) }

// editFilter calls change, and selects the best match if that has altered the filter.
func (p *Picker) editFilter(change func()) {
	before := p.filter.Text()
	change()
	if p.filter.Text() != before {
		p.list = list.List{}
		p.refresh()
		p.list.At = 0
	}
}

// Scroll moves the selection by n rows.
func (p *Picker) Scroll(n int) { p.list.Scroll(n) }

// Page moves the selection by a page.
func (p *Picker) Page(direction int) { p.Scroll(direction * max(p.height-1, 1)) }

// Draw draws the filter above the items.
func (p *Picker) Draw(screen tcell.Screen, at styled.Area, focused bool) {
	p.refresh()
	p.height = at.Height - 2
	p.filter.Draw(screen, styled.Area{Y: at.Y, Width: at.Width, Height: min(at.Height, 1)}, focused)
	rows := p.list.Rows(at.Width-1, p.height)
	if len(p.list.Items) == 0 {
		text := p.Empty
		if p.searching {
			text = "Searching…"
		} else if p.filter.Text() != "" {
			text = "Nothing matches."
		}
		rows = styled.Hang(styled.Gutter, styled.Gutter, styled.New(text, styled.Dim).Wrap(at.Width-3))
	}
	styled.DrawRows(screen, 0, at.Y+2, at.Width, rows[:min(len(rows), max(p.height, 0))])
}
