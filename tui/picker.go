package tui

import (
	"cmp"
	"slices"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
	"agent/tui/styled"
)

// action is what a key does to the selected item of a picker.
type action struct {
	key  tcell.Key
	hint string
	do   func(id string)
}

// picker is a sheet that offers items, narrowed by what the user types.
type picker struct {
	name string
	// source is asked for each frame, so the items may change. The selection follows its ID.
	source func() []item
	// empty is shown while the source has nothing, and invitation while nothing is typed.
	empty, invitation string
	// actions include Enter's. One that is done with the picker closes it.
	actions []action
	// typed, if set, may make an item of a filter that is no item's name.
	typed func(filter string) (item, bool)

	list   list
	filter *input
	height int
}

// pick opens a picker on its current item.
func (c *controller) pick(p *picker) {
	p.filter = newInput("", cmp.Or(p.invitation, "Type to search"), nil)
	p.refresh()
	p.list.at = max(slices.IndexFunc(p.list.items, func(it item) bool { return it.current }), 0)
	c.open(p)
}

func (p *picker) refresh() {
	before, _ := p.list.selected()
	items, resembling := search(p.source(), p.filter.text)
	if p.typed != nil {
		if own, ok := p.typed(p.filter.text); ok && (len(items) == 0 || items[0].id != own.id) {
			resembling = slices.Insert(resembling, 0, own)
		}
	}
	p.list.items = slices.Concat(items, resembling)
	if at := slices.IndexFunc(p.list.items, func(it item) bool { return it.id == before.id }); at >= 0 {
		p.list.at = at
	}
	p.list.scroll(0) // where an item has gone, its neighbour is selected
}

func (p *picker) title() styled.Line { return styled.New(p.name, styled.Bold) }

func (p *picker) hint() string {
	if len(p.list.items) == 0 {
		return ""
	}
	hint := "↑/↓ to move · "
	for _, a := range p.actions {
		hint += a.hint + " · "
	}
	return hint
}

func (p *picker) ticks() bool {
	return slices.ContainsFunc(p.list.items, func(it item) bool { return it.ticks })
}

func (p *picker) key(key *tcell.EventKey) {
	for _, a := range p.actions {
		if a.key == key.Key() {
			if it, found := p.list.selected(); found {
				a.do(it.id)
			}
			return
		}
	}
	switch key.Key() {
	case tcell.KeyUp, tcell.KeyCtrlP:
		p.list.step(-1)
	case tcell.KeyDown, tcell.KeyCtrlN:
		p.list.step(1)
	default:
		if !isNewline(key) && key.Key() != tcell.KeyTab {
			p.edit(func() { p.filter.edit(key) })
		}
	}
}

func (p *picker) paste(text string) {
	p.edit(func() { p.filter.insert(transcript.Line(styled.Head(text, glimpse))) })
}

// edit starts again from the best match if change alters the filter.
func (p *picker) edit(change func()) {
	before := p.filter.text
	if change(); p.filter.text != before {
		p.list = list{}
		p.refresh()
		p.list.at = 0
	}
}

func (p *picker) scroll(n int)       { p.list.scroll(n) }
func (p *picker) page(direction int) { p.scroll(direction * max(p.height-1, 1)) }

func (p *picker) draw(screen tcell.Screen, y, width, height int, focused bool) {
	p.refresh()
	p.filter.focused, p.height = focused, height-2
	drawAt(screen, p.filter, y, width, min(height, 1))
	rows := p.list.rows(width-1, p.height)
	if len(p.list.items) == 0 {
		text := p.empty
		if p.filter.text != "" {
			text = "Nothing matches."
		}
		rows = styled.Hang(gutter, gutter, styled.New(text, styled.Dim).Wrap(width-3))
	}
	drawRows(screen, 0, y+2, width, rows[:min(len(rows), max(p.height, 0))])
}
