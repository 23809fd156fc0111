package transcript

import "agent/tui/styled"

func (v *View) pager() styled.Pager {
	return styled.Pager{Items: len(v.fold.Entries) + 1, Blocks: v.blocks, Width: v.area.Width - 1}
}

// height leaves out the last row, which is blank or says that more follows.
func (v *View) height() int { return max(v.area.Height-1, 0) }

// Resize sets the view's area without drawing.
func (v *View) Resize(at styled.Area) { v.area = at }

// Visible returns the rows in view. If those include the last row, the view follows the end from now on.
func (v *View) Visible() []styled.PlacedRow {
	if v.height() == 0 {
		return nil
	}
	p := v.pager()
	top := p.End()
	if v.scrolledBack {
		item, found := v.find(v.topID)
		top = styled.Place{Item: item}
		if found || v.topID == replyID {
			top.Block, top.Row = v.top.Block, v.top.Row
		}
	}
	rows, more := p.View(top, v.height())
	if len(rows) > 0 {
		v.moveTo(rows[0].Place)
		// Free the rows of the streaming reply that have scrolled out. Scrolling back lays them out again.
		for r := &v.reply; v.topID == replyID && r.freed < v.top.Block; r.freed++ {
			r.blocks[r.freed].Forget()
		}
	}
	v.scrolledBack = more
	return rows
}

func (v *View) moveTo(top styled.Place) {
	v.scrolledBack, v.top, v.topID = true, top, replyID
	if top.Item < len(v.fold.Entries) {
		v.topID = v.fold.Entries[top.Item].ID
	}
}

// Scroll moves the view down by n rows, or up if n is negative.
func (v *View) Scroll(n int) {
	v.loadEarlierIfWithin(-n)
	if rows := v.Visible(); len(rows) > 0 {
		v.moveTo(v.pager().Move(rows[0].Place, n))
	}
}

// Page scrolls up (-1) or down (1) by a little less than the view's height.
func (v *View) Page(direction int) { v.Scroll(direction * max(v.height()-2, 1)) }

// ToEnd makes the view follow the end of the conversation.
func (v *View) ToEnd() { v.scrolledBack = false }

// ToStart scrolls to the start of the session.
func (v *View) ToStart() {
	v.LoadEarlier()
	v.moveTo(styled.Place{})
}

// Reveal scrolls to a row, unless that row is in view already.
func (v *View) Reveal(at styled.Place) {
	if !styled.Holds(v.Visible(), at) {
		v.moveTo(v.pager().Back(at, v.height()/3))
	}
}

// firstRow returns the place where an item starts, below its gap.
func (v *View) firstRow(item int) styled.Place {
	_, at := v.pager().Read(styled.Place{Item: item, Block: 1}, 0)
	return at
}

// LoadEarlier makes sure that the fold has all of the session's entries. That may renumber the items.
func (v *View) LoadEarlier() {
	if v.Earlier != nil {
		v.Earlier()
	}
}

// loadEarlierIfWithin calls LoadEarlier if the fold's first entry may be n rows or fewer above the view.
func (v *View) loadEarlierIfWithin(n int) {
	if v.Earlier == nil || v.height() == 0 {
		return
	}
	if rows := v.Visible(); len(rows) == 0 || rows[0].Item <= n {
		v.Earlier()
	}
}
