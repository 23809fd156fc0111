package tui

import (
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"agent/internal/transcript"
	"agent/tui/markdown"
	"agent/tui/styled"
)

const (
	// replyID stands for the streaming reply, and sorts after every entry's ID.
	replyID = "~"
	// keptLayouts bounds the memory that scrolling through a long session takes.
	keptLayouts = 512
)

// transcriptView draws the rows of a fold that are in view. Its items are the
// fold's entries and then the streaming reply.
type transcriptView struct {
	*tview.Box
	fold    *transcript.Fold
	actor   string // of the subagent whose fold it is
	layouts map[*transcript.Entry][]*styled.Block
	opened  map[string]bool // by entry ID
	version int             // counts the changes of the fold's entries
	// earlier, while it is set, puts the entries that the fold lacks before its first.
	earlier func()

	reply       markdown.Document
	replyBlocks []*styled.Block
	replySize   int // how many bytes replyBlocks shows
	replyPassed int // how many of replyBlocks have left the view at its top

	// away is true while the view stays at top, and false while it follows the end.
	away bool
	// top is the first row in view. Entries are inserted and dropped, so its
	// item is found by topID.
	top   place
	topID string
	// picked is the ID of the entry that has the focus, if one has.
	picked string
}

func newTranscriptView(fold *transcript.Fold) *transcriptView {
	v := &transcriptView{
		Box: tview.NewBox(), fold: fold,
		layouts: map[*transcript.Entry][]*styled.Block{}, opened: map[string]bool{},
	}
	v.dropReply()
	return v
}

// applied keeps the view in step with an event that the fold has taken.
func (v *transcriptView) applied(e transcript.Event, change transcript.Change) {
	if _, streaming := e.Body.(transcript.Delta); !streaming {
		v.version++
	}
	if e.Actor != v.actor {
		return
	}
	switch body := e.Body.(type) {
	case transcript.Rewind:
		v.toEnd()
	case transcript.Delta:
		if body.Reset {
			v.dropReply()
		}
	case transcript.Assistant:
		v.dropReply()
		if v.topID == replyID && v.actor == "" && len(change.Entries) > 0 {
			v.topID = change.Entries[0].ID
		}
	case transcript.Result:
		v.dropReply()
	}
	if change.Rebuilt {
		v.rebuilt()
	}
}

// rebuilt forgets what depends on an entry's neighbours, or on one that is gone.
func (v *transcriptView) rebuilt() {
	clear(v.layouts)
	if v.picked != "" && v.pickedEntry() == nil {
		v.pickNearest()
	}
}

func (v *transcriptView) dropReply() {
	v.reply, v.replyBlocks, v.replySize, v.replyPassed = markdown.Document{Margin: gutter}, nil, 0, 0
}

// find returns the item with the given ID or, if that is gone, the one after it.
func (v *transcriptView) find(id string) (item int, found bool) {
	return slices.BinarySearchFunc(v.fold.Entries, id, func(e *transcript.Entry, id string) int {
		return strings.Compare(e.ID, id)
	})
}

// blocks starts every item with the gap above it, so that its own text is
// always from block 1 on.
func (v *transcriptView) blocks(item int) []*styled.Block {
	entries := v.fold.Entries
	if item == len(entries) {
		text, reasoning := v.fold.Reply()
		if strings.TrimSpace(text) == "" && strings.TrimSpace(reasoning) == "" {
			return nil
		}
		if size := len(text) + len(reasoning); size != v.replySize {
			v.replyBlocks = append(v.replyBlocks[:0], blankRow(), thought(reasoning, text == ""))
			v.replyBlocks, v.replySize = append(v.replyBlocks, v.reply.Blocks(transcript.Steady(text))...), size
		}
		return v.replyBlocks
	}
	entry := entries[item]
	blocks, known := v.layouts[entry]
	if !known {
		if len(v.layouts) >= keptLayouts {
			clear(v.layouts)
		}
		gap := blankRow()
		if entry.Card.ByUser || item > 0 && entry.Kind == transcript.ToolEntry && entries[item-1].Kind == transcript.ToolEntry {
			gap = noRows()
		}
		blocks = append([]*styled.Block{gap}, entryBlocks(entry, v.opened[entry.ID])...)
		if entry.Steered {
			blocks = append(blocks, oneRow(styled.Join(gutter).Add("sent while it worked", styled.Dim)))
		}
		v.layouts[entry] = blocks
	}
	return blocks
}

func (v *transcriptView) pager() pager {
	_, _, width, _ := v.GetRect()
	return pager{len(v.fold.Entries) + 1, v.blocks, width - 1}
}

// height leaves out the last row, which is blank or says that more follows.
func (v *transcriptView) height() int {
	_, _, _, height := v.GetRect()
	return max(height-1, 0)
}

// visible returns the rows in view, and settles top and away to match.
func (v *transcriptView) visible() []placedRow {
	if v.height() == 0 {
		return nil
	}
	p := v.pager()
	top := p.end()
	if v.away {
		item, found := v.find(v.topID)
		if top = (place{item: item}); found || v.topID == replyID {
			top.block, top.row = v.top.block, v.top.row
		}
	}
	rows, more := p.view(top, v.height())
	if len(rows) > 0 {
		v.moveTo(rows[0].place)
		v.forgetPassed()
	}
	v.away = more
	return rows
}

// forgetPassed frees the rows of a streaming reply as they leave the view. Scrolling back lays them out anew.
func (v *transcriptView) forgetPassed() {
	for ; v.topID == replyID && v.replyPassed < v.top.block; v.replyPassed++ {
		v.replyBlocks[v.replyPassed].Forget()
	}
}

func (v *transcriptView) moveTo(top place) {
	v.away, v.top, v.topID = true, top, replyID
	if top.item < len(v.fold.Entries) {
		v.topID = v.fold.Entries[top.item].ID
	}
}

// scroll moves the view down by n rows, or up if n is negative.
func (v *transcriptView) scroll(n int) {
	v.loadWithin(-n)
	if rows := v.visible(); len(rows) > 0 {
		v.moveTo(v.pager().move(rows[0].place, n))
	}
}

func (v *transcriptView) page(direction int) { v.scroll(direction * max(v.height()-2, 1)) }
func (v *transcriptView) toEnd()             { v.away = false }

func (v *transcriptView) toStart() {
	v.loadEarlier()
	v.moveTo(place{})
}

func (v *transcriptView) Draw(screen tcell.Screen) {
	v.loadWithin(0)
	x, y, width, _ := v.GetRect()
	picked, isPicked := v.find(v.picked)
	for i, row := range v.visible() {
		if isPicked && row.item == picked && row.block > 0 {
			if row.Line = styled.Join(row.Line, styled.Spaces(width-1-row.Width())); row.place == v.firstRow(picked) {
				row.Line = row.In(styled.Plain.Reverse(true))
			}
			row.Line = row.Add("▐", styled.Cyan) // marks all of an entry, whose first row may be out of view
		}
		row.Draw(screen, x, y+i, width)
	}
	if v.away && v.height() > 0 {
		drawRight(screen, y+v.height(), width, styled.New("↓ More below", styled.Cyan).Add(" · PgDn or Ctrl+End", styled.Dim))
	}
}

// delivery returns the ID of the browser's delivery that the user means: the
// one picked, else the last in view when scrolled back, else the newest. It is
// "" where that is a card with media, which the session itself shows.
func (v *transcriptView) delivery() string {
	viewable := func(e *transcript.Entry) bool { return inBrowser(e) || hasMedia(e) }
	if !slices.ContainsFunc(v.fold.Entries, viewable) {
		v.loadEarlier()
	}
	entries := v.fold.Entries
	if entry := v.pickedEntry(); entry != nil && viewable(entry) {
		return entry.DeliveryID
	}
	for _, row := range slices.Backward(v.visible()) {
		if v.away && row.item < len(entries) && row.block > 0 && viewable(entries[row.item]) {
			return entries[row.item].DeliveryID
		}
	}
	for _, entry := range slices.Backward(entries) {
		if viewable(entry) {
			return entry.DeliveryID
		}
	}
	return ""
}
