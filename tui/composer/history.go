package composer

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/gdamore/tcell/v2"

	"agent/internal/session"
	"agent/tui/edit"
	"agent/tui/list"
	"agent/tui/styled"
)

// recall is the composer's state while it shows an earlier message instead of
// the user's own draft.
type recall struct {
	// stash is the user's own draft. It stays the saved draft until the earlier
	// message is edited or sent. It is then added to the history, so that a crash
	// cannot lose it, and it returns to the composer once the message is sent.
	stash      edit.Buffer
	remembered bool // stash has been added to the history

	// entries is the history, newest first, with the user's edits. It is nil until needed.
	entries []string
	// depth is how many entries back the composer is. At 0 it shows the user's own draft.
	depth int
}

func (c *Composer) remember(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	if err := c.do(session.Remember{Text: text}); err != nil {
		c.notices.Warn("The history of prompts cannot be saved: " + err.Error())
	}
}

// rememberStash must be called before the saved draft is overwritten.
func (c *Composer) rememberStash() {
	if r := &c.recall; !r.remembered && r.stash.Text() != "" {
		c.remember(r.stash.Text())
		r.remembered = true
	}
}

// readHistory reads the history again each time that the user starts to go back
// through it, because other terminals add to it.
func (c *Composer) readHistory() {
	if r := &c.recall; r.depth == 0 {
		history, err := call(c, session.ReadHistory{})
		c.notices.Report(err)
		r.entries = slices.DeleteFunc(history, func(text string) bool { return text == c.Text() })
	}
}

// moveOrRecall handles Up and Down. They move the cursor between rows, and go
// through the history from the first or the last row. A recalled prompt is skipped
// in one step, however many rows it has, unless the user has edited it or moved the cursor.
func (c *Composer) moveOrRecall(direction int) {
	r := &c.recall
	untouched := r.depth > 0 && c.draft.Cursor() == len(c.Text()) && c.Text() == r.entries[r.depth-1]
	if !untouched && c.draft.MoveRow(direction) {
		return
	}
	if direction < 0 {
		c.readHistory()
	}
	if depth := r.depth - direction; depth >= 0 && depth <= len(r.entries) {
		c.recallAt(depth)
	}
}

func (c *Composer) recallAt(depth int) {
	r := &c.recall
	if r.depth == 0 {
		r.stash, r.remembered = c.draft.Buffer, false
	} else {
		r.entries[r.depth-1] = c.Text()
	}
	c.save(r.stash)
	c.closeMenus()
	r.depth = depth
	if depth > 0 {
		c.draft.Set(r.entries[depth-1])
	} else {
		c.draft.Buffer, c.recall = r.stash, recall{}
	}
}

// historySearch is the menu that Ctrl+R opens. Its query is drawn in the place of the draft.
type historySearch struct {
	query edit.Field
	// The ID of each match is its depth in the history.
	matches list.List
}

func (s *historySearch) hint() string {
	if len(s.matches.Items) == 0 {
		return "No earlier prompt matches · Esc to cancel"
	}
	return "↑/↓ · Enter to edit · Esc to cancel"
}

func (c *Composer) searchHistory() {
	c.closeMenus()
	c.readHistory()
	c.search = &historySearch{query: edit.Field{Placeholder: "Search earlier prompts"}}
	c.search.match(c.recall.entries)
}

// match lists the entries that contain every word of the query.
func (s *historySearch) match(entries []string) {
	words := strings.Fields(strings.ToLower(s.query.Text()))
	s.matches = list.List{}
	for i, text := range entries {
		lower := strings.ToLower(text)
		if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(lower, word) }) {
			continue
		}
		match := list.Item{ID: strconv.Itoa(i + 1), Name: styled.Head(text, styled.Glimpse)}
		if lines := strings.Count(text, "\n") + 1; lines > 1 {
			match.Detail = styled.New(english.Plural(lines, "line", "lines"), styled.Dim)
		}
		s.matches.Items = append(s.matches.Items, match)
	}
}

// CancelSearch closes a search of the history on Ctrl+C or Ctrl+D, and reports
// whether it did. Those keys would otherwise clear the hidden draft, or quit.
func (c *Composer) CancelSearch(key *tcell.EventKey) bool {
	cancels := c.search != nil && (key.Key() == tcell.KeyCtrlC || key.Key() == tcell.KeyCtrlD)
	if cancels {
		c.closeMenus()
	}
	return cancels
}

func (c *Composer) historyKey(key *tcell.EventKey) bool {
	switch s, k := c.search, key.Key(); {
	case k == tcell.KeyEsc, k == tcell.KeyCtrlG:
		c.closeMenus()
	case k == tcell.KeyCtrlR:
		s.matches.Step(1)
	case edit.Vertical(key) != 0:
		s.matches.Step(edit.Vertical(key))
	case k == tcell.KeyEnter, k == tcell.KeyTab, edit.IsNewline(key):
		if match, found := s.matches.Selected(); found {
			depth, _ := strconv.Atoi(match.ID)
			c.recallAt(depth)
		}
	default:
		before := s.query.Text()
		s.query.Key(key)
		if s.query.Text() != before {
			s.match(c.recall.entries)
		}
	}
	return true
}
