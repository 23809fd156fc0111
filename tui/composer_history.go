package tui

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"agent/tui/styled"
)

// recall is the state of the composer while it shows an earlier message. The
// draft that was there stays the saved one until that message is edited or sent.
// Then it goes into the history, and it comes back after the sending.
type recall struct {
	aside writing
	kept  bool // the history has aside

	// entries has the newest first, with the user's edits, and is nil until needed.
	entries []string
	// depth is how far back the composer is; at 0 it shows the draft.
	depth int
	// matches have, for their IDs, depths.
	matches list
}

func (c *controller) remember(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	if err := c.session.Remember(text); err != nil {
		c.notices.warn("The history of prompts cannot be saved: " + err.Error())
	}
}

// keepAside is called before the saved draft is overwritten.
func (c *controller) keepAside() {
	if r := &c.recall; !r.kept && r.aside.text != "" {
		c.remember(r.aside.text)
		r.kept = true
	}
}

func (c *controller) bringBack(aside writing) {
	if aside.text != "" {
		c.composer.writing = aside
		c.saveDraft(aside)
	}
}

// readHistory reads anew whenever the user leaves the draft, for other terminals add to it.
func (c *controller) readHistory() {
	if r := &c.recall; r.depth == 0 {
		r.entries = slices.DeleteFunc(c.session.History(), func(text string) bool { return text == c.composer.text })
	}
}

// moveOrRecall is Up or Down. A recalled prompt is passed in one step, however
// many rows it has, until the cursor leaves its end or it is edited.
func (c *controller) moveOrRecall(direction int) {
	r, d := &c.recall, c.composer
	d.now = otherEdit
	passing := r.depth > 0 && d.cursor == len(d.text) && d.text == r.entries[r.depth-1]
	if !passing && d.moveRow(direction) {
		return
	}
	if direction < 0 {
		c.readHistory()
	}
	if depth := r.depth - direction; depth >= 0 && depth <= len(r.entries) {
		c.recallAt(depth)
	}
}

func (c *controller) recallAt(depth int) {
	r, d := &c.recall, c.composer
	if r.depth == 0 {
		r.aside, r.kept = d.writing, false
	} else {
		r.entries[r.depth-1] = d.text
	}
	c.saveDraft(r.aside)
	c.closeMenus()
	if r.depth = depth; depth > 0 {
		d.set(r.entries[depth-1])
	} else {
		d.writing, c.recall = r.aside, recall{}
	}
}

func (c *controller) searchingHistory() bool { return c.composer.over != nil }

func (c *controller) searchHistory() {
	c.closeMenus()
	c.readHistory()
	c.composer.over = &composer{Box: tview.NewBox(), placeholder: "Search earlier prompts"}
	c.matchHistory()
}

// matchHistory lists the prompts that hold every word of the query, the newest first.
func (c *controller) matchHistory() {
	words := strings.Fields(strings.ToLower(c.composer.over.text))
	c.recall.matches = list{}
	for i, text := range c.recall.entries {
		lower := strings.ToLower(text)
		if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(lower, word) }) {
			continue
		}
		match := item{id: strconv.Itoa(i + 1), name: styled.Head(text, glimpse)}
		if lines := strings.Count(text, "\n") + 1; lines > 1 {
			match.detail = styled.New(english.Plural(lines, "line", "lines"), styled.Dim)
		}
		c.recall.matches.items = append(c.recall.matches.items, match)
	}
}

func (c *controller) historySearchKey(key *tcell.EventKey) bool {
	matches, query := &c.recall.matches, c.composer.over
	switch k := key.Key(); {
	case k == tcell.KeyEsc, k == tcell.KeyCtrlG:
		c.closeMenus()
	case k == tcell.KeyCtrlR:
		matches.step(1)
	case vertical(key) != 0:
		matches.step(vertical(key))
	case k == tcell.KeyEnter, k == tcell.KeyTab, isNewline(key):
		if match, found := matches.selected(); found {
			depth, _ := strconv.Atoi(match.id)
			c.recallAt(depth)
		}
	default:
		before := query.text
		if query.edit(key); query.text != before {
			c.matchHistory()
		}
	}
	return true
}
