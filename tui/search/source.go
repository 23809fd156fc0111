// Package search finds text in a transcript or a page, and highlights the matches.
//
// A Sheet draws a Source with the query below it. It counts matches in the text
// that the source's blocks were made from, so only the rows in view are ever laid
// out. Text is the Source for a fixed page, and the transcript is the other.
package search

import (
	"fmt"
	"strconv"

	"github.com/gdamore/tcell/v2"

	"agent/tui/styled"
)

// Source is a scrolling view that can be searched. It is made of parts, whose
// IDs sort in the order in which the parts are shown.
type Source interface {
	Draw(screen tcell.Screen, at styled.Area, focused bool)
	// Resize sets the area without drawing.
	Resize(at styled.Area)
	Scroll(n int)
	Page(direction int)
	ToStart()
	ToEnd()
	// Visible returns the rows in view.
	Visible() []styled.PlacedRow
	// Reveal scrolls to a row, unless that row is in view already.
	Reveal(styled.Place)

	// BeginSearch returns the part where a search starts, the direction in which
	// it goes, and a function that scrolls the view back to where it is now.
	BeginSearch() (id string, direction int, restore func())
	// Parts calls visit for each part, with a revision that changes when its text does.
	Parts(visit func(id string, revision any, text func() string))
	// Version changes when any part does.
	Version() any
	// Expand opens whatever hides a part's nth match, until collapse is called.
	Expand(query, id string, nth int) (collapse func())
	// Locate returns the block where a part starts, and the index of its nth
	// match among those of its matches that are not hidden.
	Locate(query, id string, nth int) (p styled.Pager, start styled.Place, index int)
}

// Text is a Source that scrolls through fixed blocks, each of which is one part.
// Its last row is blank, or says that more follows.
type Text struct {
	blocks []*styled.Block
	area   styled.Area
	top    styled.Place
}

// NewText returns a view of blocks that starts at their top.
func NewText(blocks []*styled.Block) *Text { return &Text{blocks: blocks} }

func (t *Text) pager() styled.Pager {
	return styled.Pager{Items: 1, Blocks: func(int) []*styled.Block { return t.blocks }, Width: t.area.Width - 1}
}

func (t *Text) height() int { return max(t.area.Height-1, 0) }

// Resize implements Source.
func (t *Text) Resize(at styled.Area) { t.area = at }

// Scroll moves the view down by n rows, or up if n is negative.
func (t *Text) Scroll(n int) { t.top = t.pager().Move(t.top, n) }

// Page scrolls up (-1) or down (1) by a little less than the view's height.
func (t *Text) Page(direction int) { t.Scroll(direction * max(t.height()-2, 1)) }

// ToStart scrolls to the first row.
func (t *Text) ToStart() { t.top = styled.Place{} }

// ToEnd scrolls to the last row.
func (t *Text) ToEnd() { t.top = t.pager().End() }

// Visible implements Source.
func (t *Text) Visible() []styled.PlacedRow {
	rows, _ := t.pager().View(t.top, t.height())
	return rows
}

// Reveal implements Source.
func (t *Text) Reveal(at styled.Place) {
	if !styled.Holds(t.Visible(), at) {
		t.top = t.pager().Back(at, t.height()/3)
	}
}

// Draw draws the rows in view.
func (t *Text) Draw(screen tcell.Screen, at styled.Area, _ bool) {
	t.area = at
	rows, more := t.pager().View(t.top, t.height())
	if len(rows) == 0 {
		return
	}
	t.top = rows[0].Place
	for i, row := range rows {
		row.Draw(screen, 0, at.Y+i, at.Width)
	}
	if more {
		styled.DrawRight(screen, at.Y+t.height(), at.Width, styled.New("↓ More below", styled.Cyan))
	}
}

// BeginSearch starts at the first block in view, and goes downwards.
func (t *Text) BeginSearch() (id string, direction int, restore func()) {
	top := t.top
	return blockID(top.Block), 1, func() { t.top = top }
}

func blockID(block int) string { return fmt.Sprintf("%09d", block) }

// Parts implements Source.
func (t *Text) Parts(visit func(id string, revision any, text func() string)) {
	for i, block := range t.blocks {
		visit(blockID(i), nil, block.Source)
	}
}

// Version is constant, since the blocks never change.
func (*Text) Version() any { return nil }

// Expand does nothing, since a Text hides nothing.
func (*Text) Expand(string, string, int) func() { return func() {} }

// Locate implements Source.
func (t *Text) Locate(_, id string, nth int) (styled.Pager, styled.Place, int) {
	block, _ := strconv.Atoi(id)
	return t.pager(), styled.Place{Block: block}, nth
}
