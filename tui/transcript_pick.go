package tui

import (
	"slices"
	"strings"

	"agent/internal/transcript"
)

// opens says whether Enter or a click does something on an entry.
func opens(e *transcript.Entry) bool {
	return e.Kind == transcript.ToolEntry || inBrowser(e) || strings.TrimSpace(e.Reasoning) != ""
}

func (v *transcriptView) pickedEntry() *transcript.Entry {
	if item, found := v.find(v.picked); found {
		return v.fold.Entries[item]
	}
	return nil
}

// inView returns the entries that have a row in view, the lowest first.
func (v *transcriptView) inView() (entries []*transcript.Entry) {
	for _, row := range slices.Backward(v.visible()) {
		if row.block > 0 && row.item < len(v.fold.Entries) {
			entries = append(entries, v.fold.Entries[row.item])
		}
	}
	return slices.Compact(entries)
}

// pickNearest picks the lowest card in view or else the lowest entry, and does not scroll.
func (v *transcriptView) pickNearest() {
	entries := v.inView()
	if v.picked = ""; len(entries) > 0 {
		card := slices.IndexFunc(entries, func(e *transcript.Entry) bool { return e.Kind == transcript.ToolEntry || inBrowser(e) })
		v.picked = entries[max(card, 0)].ID
	}
}

// pickNext moves to the next entry in a direction that is wanted. Past the last, it scrolls.
func (v *transcriptView) pickNext(direction int, wanted func(*transcript.Entry) bool) {
	if at, _ := v.find(v.picked); direction < 0 && !slices.ContainsFunc(v.fold.Entries[:at], wanted) {
		v.loadEarlier()
	}
	item, _ := v.find(v.picked)
	if !slices.Contains(v.inView(), v.pickedEntry()) {
		if v.pickNearest(); v.picked != "" {
			return
		}
		item = len(v.fold.Entries)
	}
	for item += direction; item >= 0 && item < len(v.fold.Entries); item += direction {
		if entry := v.fold.Entries[item]; wanted(entry) {
			v.picked = entry.ID
			v.reveal(v.firstRow(item))
			return
		}
	}
	v.scroll(direction)
}

// firstRow is where an item starts, below its gap.
func (v *transcriptView) firstRow(item int) place {
	_, at := v.pager().read(place{item: item, block: 1}, 0)
	return at
}

// reveal scrolls to a row, unless that is in view.
func (v *transcriptView) reveal(at place) {
	if !holds(v.visible(), at) {
		v.moveTo(v.pager().back(at, v.height()/3))
	}
}

// toggle opens or closes a card, whose first row stays in view.
func (v *transcriptView) toggle(id string) {
	v.scroll(0) // holds the top row, which following the end would push away
	if item, found := v.find(id); found {
		v.setOpen(id, !v.opened[id])
		v.reveal(v.firstRow(item))
	}
}

func (v *transcriptView) setOpen(id string, open bool) {
	v.opened[id] = open
	if item, found := v.find(id); found {
		delete(v.layouts, v.fold.Entries[item])
	}
}

// entryAt returns the entry on a row of the screen, or nil.
func (v *transcriptView) entryAt(y int) (entry *transcript.Entry, firstRow bool) {
	_, top, _, _ := v.GetRect()
	rows := v.visible()
	if y -= top; y < 0 || y >= len(rows) || rows[y].block == 0 || rows[y].item == len(v.fold.Entries) {
		return nil, false
	}
	return v.fold.Entries[rows[y].item], rows[y].place == v.firstRow(rows[y].item)
}
