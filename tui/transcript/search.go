package transcript

import (
	"strings"

	"agent/internal/transcript"
	"agent/internal/view"
	"agent/tui/diff"
	"agent/tui/search"
	"agent/tui/styled"
)

var _ search.Source = (*View)(nil)

// BeginSearch starts at the lowest entry in view, and goes upwards.
func (v *View) BeginSearch() (id string, direction int, restore func()) {
	v.LoadEarlier()
	id = replyID
	if entries := v.inView(); v.scrolledBack && len(entries) > 0 {
		id = entries[0].ID
	}
	scrolledBack, top, topID := v.scrolledBack, v.top, v.topID
	return id, -1, func() { v.scrolledBack, v.top, v.topID = scrolledBack, top, topID }
}

// Parts visits the entries and the streaming reply. The reply's ID sorts just before
// that of the entry which it will become, so a search in it continues in that entry.
func (v *View) Parts(visit func(id string, revision any, text func() string)) {
	var entry *transcript.Entry
	last, text := "", func() string { return searchedText(entry) } // one closure serves every entry
	for _, entry = range v.fold.Entries {
		last = entry.ID
		visit(last, entry, text)
	}
	reply, _ := v.fold.Reply()
	visit(last+replyID, reply, func() string { return reply })
}

// Version changes when an entry or the streaming reply does.
func (v *View) Version() any {
	reply, _ := v.fold.Reply()
	return [2]int{v.version, len(reply)}
}

// searchedText returns the text that an entry shows when it is open, in the same order.
func searchedText(e *transcript.Entry) string {
	card := view.CardOf(e)
	if card.ByUser {
		card.Subject = "" // the entry above shows the command
	}
	files := styled.FileList(e.Files, nil).Source()
	return strings.Join([]string{e.Reasoning, e.Text, card.Subject, diff.Text(card.Hunks), card.Text(), files}, "\n")
}

// Expand opens the card or the reasoning that hides a match.
func (v *View) Expand(query, id string, nth int) (collapse func()) {
	item, found := v.find(id)
	if !found {
		return func() {}
	}
	if v.picked != "" {
		v.picked = id
	}
	if e := v.fold.Entries[item]; v.opened[id] || e.Kind != transcript.ToolEntry && nth >= search.Count(e.Reasoning, query) {
		return func() {}
	}
	v.setOpen(id, true)
	return func() { v.setOpen(id, false) }
}

// Locate implements search.Source. It does not count the matches in reasoning that is closed.
func (v *View) Locate(query, id string, nth int) (styled.Pager, styled.Place, int) {
	item, found := v.find(id)
	if found && !v.opened[id] {
		nth = max(nth-search.Count(v.fold.Entries[item].Reasoning, query), 0)
	}
	return v.pager(), styled.Place{Item: item, Block: 1}, nth
}
