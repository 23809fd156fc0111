// Package transcript draws a conversation, and lets the user scroll through it,
// pick its entries and search it.
//
// A View paints a transcript.Fold that its owner keeps up to date. Package view
// decides what each card shows. Only the rows in view are laid out, so a frame
// costs the same however long the session is. Entries never change once they are in
// a fold, so their layout is cached by pointer. All methods are called on the event loop.
package transcript

import (
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
	"agent/tui/markdown"
	"agent/tui/styled"
)

const (
	// replyID stands for the streaming reply, and sorts after every entry's ID.
	replyID = "~"
	// maxLayouts is the most entries whose layout is cached, which bounds the memory that scrolling takes.
	maxLayouts = 512
)

// The messages that a View sends to its owner.
type (
	// Copy asks for Text to be put on the clipboard.
	Copy struct{ Text string }
	// Show asks for a delivery to be shown in the browser.
	Show struct{ DeliveryID string }
	// OpenTask asks for the transcript of a subagent.
	OpenTask struct{ ID string }
	// Search asks for a search that starts with Query.
	Search struct{ Query string }
)

// View is a scrolling view of a fold. As a styled.Pager sees it, its items are
// the fold's entries followed by the streaming reply.
type View struct {
	// Earlier is set while the fold lacks the start of the session. The view calls
	// it when it needs those entries. It must add them, call Reload and unset itself.
	Earlier func()

	fold  *transcript.Fold
	actor string
	send  func(msg any)
	area  styled.Area

	layouts map[*transcript.Entry][]*styled.Block
	reply   streamingReply
	version int // counts the changes to the fold's entries

	// scrolledBack is true while the view stays at top, and false while it follows the end.
	scrolledBack bool
	// top is the first row in view. Its item is looked up by topID for each frame,
	// because entries may be inserted or dropped above it.
	top   styled.Place
	topID string

	picked string          // the ID of the entry that has the focus, if any
	opened map[string]bool // by entry ID
}

// streamingReply is the layout of the reply that is being written.
type streamingReply struct {
	document markdown.Document
	blocks   []*styled.Block
	size     int // how many bytes blocks shows
	freed    int // how many of blocks have scrolled out at the top, and had their rows freed
}

// New returns a view of the end of fold, which gives its messages to send. actor
// is the ID of the subagent whose fold it is, or "" for the session's own.
func New(fold *transcript.Fold, actor string, send func(msg any)) *View {
	v := &View{fold: fold, actor: actor, send: send, layouts: map[*transcript.Entry][]*styled.Block{}, opened: map[string]bool{}}
	v.dropReply()
	return v
}

// Apply must be called after each event that the session's fold has applied, with the change that it made.
func (v *View) Apply(e transcript.Event, change transcript.Change) {
	if _, streaming := e.Body.(transcript.Delta); !streaming {
		v.version++
	}
	if e.Actor != v.actor {
		return
	}
	switch body := e.Body.(type) {
	case transcript.Rewind:
		v.ToEnd()
	case transcript.Delta:
		if body.Reset {
			v.dropReply()
		}
	case transcript.Assistant:
		v.dropReply()
		if v.topID == replyID && v.actor == "" && len(change.Entries) > 0 {
			v.topID = change.Entries[0].ID // the reply has become this entry
		}
	case transcript.Result:
		v.dropReply()
	}
	if change.Rebuilt {
		v.Reload()
		if v.picked != "" && v.pickedEntry() == nil {
			v.pickNearest()
		}
	}
}

// Reload must be called after entries have been added to the fold without an event. It
// drops the cached layouts, since the gap above an entry depends on the entry before it.
func (v *View) Reload() {
	v.version++
	clear(v.layouts)
}

func (v *View) dropReply() {
	v.reply = streamingReply{document: markdown.Document{Margin: styled.Gutter}}
}

// find returns the item with the given ID or, if there is none, the item after where it would be.
func (v *View) find(id string) (item int, found bool) {
	return slices.BinarySearchFunc(v.fold.Entries, id, func(e *transcript.Entry, id string) int {
		return strings.Compare(e.ID, id)
	})
}

// blocks returns the layout of an item. Block 0 is always the gap above the item, even if that has no rows.
func (v *View) blocks(item int) []*styled.Block {
	entries := v.fold.Entries
	if item == len(entries) {
		return v.reply.layOut(v.fold.Reply())
	}
	entry := entries[item]
	if blocks, cached := v.layouts[entry]; cached {
		return blocks
	}
	if len(v.layouts) >= maxLayouts {
		clear(v.layouts)
	}
	gap := styled.BlankRow()
	if entry.Card.ByUser || item > 0 && entry.Kind == transcript.ToolEntry && entries[item-1].Kind == transcript.ToolEntry {
		gap = styled.NoRows()
	}
	blocks := append([]*styled.Block{gap}, entryBlocks(entry, v.opened[entry.ID])...)
	if entry.Steered {
		blocks = append(blocks, note("sent while it worked"))
	}
	v.layouts[entry] = blocks
	return blocks
}

func (r *streamingReply) layOut(text, reasoning string) []*styled.Block {
	if strings.TrimSpace(text) == "" && strings.TrimSpace(reasoning) == "" {
		return nil
	}
	if size := len(text) + len(reasoning); size != r.size {
		r.blocks = append(r.blocks[:0], styled.BlankRow(), reasoningPreview(reasoning, text == ""))
		r.blocks, r.size = append(r.blocks, r.document.Blocks(transcript.Steady(text))...), size
	}
	return r.blocks
}

// Draw draws the rows in view, and marks the picked entry.
func (v *View) Draw(screen tcell.Screen, at styled.Area, _ bool) {
	v.area = at
	v.loadEarlierIfWithin(0)
	picked, isPicked := v.find(v.picked)
	for i, row := range v.Visible() {
		if isPicked && row.Item == picked && row.Block > 0 {
			row.Line = styled.Join(row.Line, styled.Spaces(at.Width-1-row.Width()))
			if row.Place == v.firstRow(picked) {
				row.Line = row.In(styled.Plain.Reverse(true))
			}
			row.Line = row.Add("▐", styled.Cyan) // on every row, since the first may be out of view
		}
		row.Draw(screen, 0, at.Y+i, at.Width)
	}
	if v.scrolledBack && v.height() > 0 {
		styled.DrawRight(screen, at.Y+v.height(), at.Width, styled.New("↓ More below", styled.Cyan).Add(" · PgDn or Ctrl+End", styled.Dim))
	}
}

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
