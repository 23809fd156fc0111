package tui

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/tui/styled"
)

// The bounds of the menu of files.
const (
	mostPaths      = 200_000
	listPatience   = 5 * time.Second
	mostMatches    = 50
	longestMention = 256
)

// fileMenu offers paths while the cursor is at the end of a word that starts
// with @. Listing and matching happen off the event loop, one of each at a time.
type fileMenu struct {
	open  bool
	from  int // the offset of the @
	query string
	list  list

	// index is the last listing, which serves while the next is made.
	index             *pathIndex
	listing, matching bool
	// The list is that of this query in this index.
	listedQuery string
	listedIndex *pathIndex
	// early is a Tab that came before the list that it is meant for.
	early *tcell.EventKey
}

func (m *fileMenu) close() { m.open, m.early, m.list, m.listedIndex = false, nil, list{}, nil }

func (m *fileMenu) current() bool { return m.listedIndex != nil && m.listedQuery == m.query }

func (m *fileMenu) hint() string {
	switch {
	case m.listedIndex == nil || m.listing && len(m.list.items) == 0:
		return "Listing files…"
	case !m.index.complete:
		return "Too many files: only some are searched"
	case len(m.list.items) == 0:
		return "No file matches"
	default:
		return "↑/↓ · Tab to complete · Enter to insert"
	}
}

// mention finds the @word, or @"some words, that ends at the cursor.
func (w *writing) mention() (from int, query string, found bool) {
	before := styled.Tail(w.text[w.runAround(w.cursor).from:w.cursor], longestMention)
	for at := strings.LastIndexByte(before, '@'); at >= 0; at = strings.LastIndexByte(before[:at], '@') {
		if from = w.cursor - len(before) + at; from > 0 && !strings.ContainsRune(" \t\n([", rune(w.text[from-1])) {
			continue
		}
		if query, quoted := strings.CutPrefix(before[at+1:], `"`); quoted {
			return from, query, !strings.ContainsAny(query, "\"\n")
		}
		return from, before[at+1:], !strings.ContainsAny(before[at+1:], " \t\n")
	}
	return 0, "", false
}

// offerFiles follows an edit of the draft. The workspace is listed as the menu opens.
func (c *controller) offerFiles() {
	m := &c.mentions
	from, query, found := c.composer.mention()
	if !found {
		m.close()
		return
	}
	if !m.open && !m.listing {
		m.listing = true
		c.spawn(c.listFiles)
	}
	m.open, m.from, m.query, m.early = true, from, query, nil
	c.matchFiles()
}

func (c *controller) listFiles(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, listPatience)
	defer cancel()
	paths, complete, err := c.session.Paths(ctx, mostPaths)
	index := newPathIndex(paths, complete || err != nil)
	c.post(func() {
		c.notices.report(err)
		c.mentions.index, c.mentions.listing = index, false
		c.matchFiles()
	})
}

// matchFiles brings the list up to date.
func (c *controller) matchFiles() {
	m := &c.mentions
	if !m.open || m.matching || m.index == nil {
		return
	}
	if m.current() && m.listedIndex == m.index {
		if m.early != nil {
			c.mentionKey(m.early)
		}
		return
	}
	m.matching = true
	index, query := m.index, m.query
	c.spawn(func(context.Context) {
		items := index.match(query)
		c.post(func() {
			if m.matching = false; m.open {
				at := 0
				if selected, _ := m.list.selected(); m.listedQuery == query && m.list.at > 0 {
					at = max(slices.IndexFunc(items, func(it item) bool { return it.id == selected.id }), 0)
				}
				m.list, m.listedQuery, m.listedIndex = list{items: items, at: at}, query, index
			}
			c.matchFiles()
		})
	})
}

func (c *controller) mentionKey(key *tcell.EventKey) bool {
	m := &c.mentions
	selected, found := m.list.selected()
	tab := key.Key() == tcell.KeyTab
	switch m.early = nil; {
	case key.Key() == tcell.KeyEsc:
		m.close()
	case (tab || isEnter(key) && found) && !m.current(), tab && !found && m.listing:
		m.early = key
	case !found:
		if tab {
			m.close()
		}
		return false
	case vertical(key) != 0:
		m.list.step(vertical(key))
	case tab || isEnter(key):
		c.insertPath(selected.id, tab)
	default:
		return false
	}
	return true
}

// insertPath puts path in the place of the mention or, with descend, goes on inside a folder.
func (c *controller) insertPath(path string, descend bool) {
	var text, quote string
	if strings.ContainsAny(path, " \t") || c.mentions.from == 0 && strings.HasPrefix(path, "!") {
		quote = `"`
	}
	switch {
	case descend && strings.HasSuffix(path, "/"):
		text = "@" + quote + path
	case c.inShell() && strings.ContainsAny(path, " \t\n'\"\\$`&|;<>()*?[]{}#~!"):
		text = "'" + strings.ReplaceAll(path, "'", `'\''`) + "' "
	case c.inShell() || attachable(path) || strings.HasSuffix(path, "/"):
		text = quote + path + quote + " "
	default: // With its @, the file's text joins the message.
		text = "@" + quote + path + quote + " "
	}
	c.composer.begin(otherEdit)
	c.composer.replace(c.mentions.from, c.composer.cursor, text)
	if c.edited(); attachable(path) && !c.inShell() {
		c.attach("./" + path)
	}
}
