package tui

import (
	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"agent/tui/styled"
)

// viewer is a sheet to read.
type viewer struct {
	searchable
	heading func() styled.Line
	// keys, if set, is offered each key first, and keysHint names the ones that it takes.
	keys     func(*tcell.EventKey) bool
	keysHint string
}

// view opens a viewer on blocks, of which only those in view are laid out.
func (c *controller) view(title string, blocks []*styled.Block) {
	c.open(&viewer{
		searchable: &textView{Box: tview.NewBox(), blocks: blocks},
		heading:    func() styled.Line { return styled.New(inline(title), styled.Bold) },
	})
}

func (v *viewer) title() styled.Line { return v.heading() }
func (v *viewer) ticks() bool        { return false }
func (v *viewer) paste(string)       {}

func (v *viewer) hint() string {
	if v.keys != nil {
		return v.keysHint + " · PgUp/PgDn to scroll · "
	}
	return "↑/↓ or PgUp/PgDn to scroll · Ctrl+S to search · "
}

func (v *viewer) key(key *tcell.EventKey) {
	switch k := key.Key(); {
	case v.keys != nil && v.keys(key):
	case k == tcell.KeyUp:
		v.scroll(-1)
	case k == tcell.KeyDown:
		v.scroll(1)
	case k == tcell.KeyHome:
		v.toStart()
	case k == tcell.KeyEnd:
		v.toEnd()
	}
}

func (v *viewer) draw(screen tcell.Screen, y, width, height int, _ bool) {
	drawAt(screen, v.searchable, y, width, height)
}

// textView scrolls through blocks. Its last row is blank, or says that more follows.
type textView struct {
	*tview.Box
	blocks []*styled.Block
	top    place
}

func (t *textView) pager() pager {
	_, _, width, _ := t.GetRect()
	return pager{1, func(int) []*styled.Block { return t.blocks }, width - 1}
}

func (t *textView) height() int {
	_, _, _, height := t.GetRect()
	return max(height-1, 0)
}

func (t *textView) scroll(n int)       { t.top = t.pager().move(t.top, n) }
func (t *textView) page(direction int) { t.scroll(direction * max(t.height()-2, 1)) }
func (t *textView) toStart()           { t.top = place{} }
func (t *textView) toEnd()             { t.top = place{item: 1} }

func (t *textView) visible() []placedRow {
	rows, _ := t.pager().view(t.top, t.height())
	return rows
}

// reveal scrolls to a row, unless that is in view.
func (t *textView) reveal(at place) {
	if !holds(t.visible(), at) {
		t.top = t.pager().back(at, t.height()/3)
	}
}

func (t *textView) Draw(screen tcell.Screen) {
	x, y, width, _ := t.GetRect()
	rows, more := t.pager().view(t.top, t.height())
	for i, row := range rows {
		row.Draw(screen, x, y+i, width)
	}
	if len(rows) == 0 {
		return
	}
	if t.top = rows[0].place; more {
		drawRight(screen, y+t.height(), width, styled.New("↓ More below", styled.Cyan))
	}
}
