package tui

import (
	"strings"

	"agent/internal/transcript"
)

// pickable says whether Enter does something on an entry.
func pickable(e *transcript.Entry) bool {
	return e.Kind == transcript.ToolEntry || inBrowser(e) || strings.TrimSpace(e.Reasoning) != ""
}

func (v *transcriptView) pickedEntry() *transcript.Entry {
	if item, found := v.find(v.picked); found {
		return v.fold.Entries[item]
	}
	return nil
}

// pickNearest picks the last card that is not below the view, or else the first.
func (v *transcriptView) pickNearest() {
	last := len(v.fold.Entries) - 1
	if rows := v.visible(); len(rows) > 0 {
		last = min(last, rows[len(rows)-1].item)
	}
	if !v.pickFrom(last, -1) {
		v.pickFrom(last+1, 1)
	}
}

// pickNext moves to the next card in a direction. Past the last, it scrolls.
func (v *transcriptView) pickNext(direction int) {
	if item, found := v.find(v.picked); !found {
		v.pickNearest()
	} else if v.pickFrom(item+direction, direction) {
		return
	}
	v.scroll(direction)
}

func (v *transcriptView) pickFrom(item, direction int) bool {
	for entries := v.fold.Entries; item >= 0 && item < len(entries); item += direction {
		if pickable(entries[item]) {
			v.picked = entries[item].ID
			v.reveal(item)
			return true
		}
	}
	return false
}

// reveal scrolls to the first row of an item, unless that is in view.
func (v *transcriptView) reveal(item int) {
	first := place{item: item, block: 1}
	for _, row := range v.visible() {
		if row.place == first {
			return
		}
	}
	v.moveTo(v.pager().back(first, v.height()/3))
}

// togglePicked opens or closes the picked card, whose first row stays in view.
func (v *transcriptView) togglePicked() {
	item, found := v.find(v.picked)
	if !found {
		return
	}
	v.scroll(0) // holds the top row, which following the end would push away
	v.opened[v.picked] = !v.opened[v.picked]
	delete(v.layouts, v.fold.Entries[item])
	v.reveal(item)
}
