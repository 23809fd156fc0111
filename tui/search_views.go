package tui

import (
	"fmt"
	"strconv"
	"strings"

	"agent/internal/transcript"
)

// beginSearch goes upwards from the lowest entry in view.
func (v *transcriptView) beginSearch() (id string, direction int, back func()) {
	v.loadEarlier()
	id = replyID
	if entries := v.inView(); v.away && len(entries) > 0 {
		id = entries[0].ID
	}
	away, top, topID := v.away, v.top, v.topID
	return id, -1, func() { v.away, v.top, v.topID = away, top, topID }
}

// parts are the entries and the streaming reply, whose ID sorts just before that of the entry that it becomes.
func (v *transcriptView) parts(each func(id string, revision any, text func() string)) {
	var entry *transcript.Entry
	last, text := "", func() string { return searchedText(entry) }
	for _, entry = range v.fold.Entries {
		last = entry.ID
		each(last, entry, text)
	}
	reply, _ := v.fold.Reply()
	each(last+replyID, reply, func() string { return reply })
}

func (v *transcriptView) edition() any {
	reply, _ := v.fold.Reply()
	return [2]int{v.version, len(reply)}
}

// searchedText has what an open entry shows, in the same order.
func searchedText(e *transcript.Entry) string {
	subject := e.Card.Subject
	if e.Card.ByUser {
		subject = ""
	}
	parts := []string{e.Reasoning, e.Text, subject, diffText(diffReader{}, transcript.Hunks(e.Card.Diff)), cardOutput(e.Card), fileNames(e.Files)}
	return strings.Join(parts, "\n")
}

// uncover opens a match's card or reasoning.
func (v *transcriptView) uncover(m *matches, id string, nth int) (cover func()) {
	item, found := v.find(id)
	if !found {
		return func() {}
	}
	if v.picked != "" {
		v.picked = id
	}
	if e := v.fold.Entries[item]; v.opened[id] || e.Kind != transcript.ToolEntry && nth >= m.count(e.Reasoning) {
		return func() {}
	}
	v.setOpen(id, true)
	return func() { v.setOpen(id, false) }
}

func (v *transcriptView) locate(m *matches, id string, nth int) mark {
	item, found := v.find(id)
	if found && !v.opened[id] {
		nth = max(nth-m.count(v.fold.Entries[item].Reasoning), 0)
	}
	return m.locate(v.pager(), place{item: item, block: 1}, nth)
}

// beginSearch goes downwards from the first block in view.
func (t *textView) beginSearch() (id string, direction int, back func()) {
	top := t.top
	return blockID(top.block), 1, func() { t.top = top }
}

func blockID(block int) string { return fmt.Sprintf("%09d", block) }

// parts are the blocks, which never change.
func (t *textView) parts(each func(id string, revision any, text func() string)) {
	for i, block := range t.blocks {
		each(blockID(i), nil, block.Source)
	}
}

func (*textView) edition() any                         { return nil }
func (*textView) uncover(*matches, string, int) func() { return func() {} }

func (t *textView) locate(m *matches, id string, nth int) mark {
	block, _ := strconv.Atoi(id)
	return m.locate(t.pager(), place{block: block}, nth)
}
