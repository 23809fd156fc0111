package composer

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"
	"github.com/sahilm/fuzzy"

	"agent/internal/session"
	"agent/tui/edit"
	"agent/tui/list"
	"agent/tui/styled"
)

// The limits of the file menu. maxMention is in bytes.
const (
	maxPaths    = 200_000
	listTimeout = 5 * time.Second
	maxMatches  = 50
	maxMention  = 256
)

// fileMenu offers paths and MCP resources while the cursor is at the end of a word that starts
// with @. Listing the workspace and matching the query run off the event loop.
// At most one listing and one match run at a time.
type fileMenu struct {
	open  bool
	from  int // the offset of the @
	query string
	list  list.List

	// index is the last finished listing. It is used while the next one is made.
	index             *pathIndex
	listing, matching bool
	// resources are those of the MCP servers, as last listed.
	resources        []session.Resource
	listingResources bool
	// These are the query and the index from which list was made.
	listedQuery string
	listedIndex *pathIndex
	// pending is a Tab or an Enter that was pressed before list had caught up with the query.
	pending *tcell.EventKey
}

func (m *fileMenu) close() { m.open, m.pending, m.list, m.listedIndex = false, nil, list.List{}, nil }

func (m *fileMenu) upToDate() bool { return m.listedIndex != nil && m.listedQuery == m.query }

func (m *fileMenu) hint() string {
	switch {
	case m.listedIndex == nil || (m.listing || m.listingResources) && len(m.list.Items) == 0:
		return "Listing files…"
	case !m.index.complete:
		return "Too many files: only some are searched"
	case len(m.list.Items) == 0:
		return "No file matches"
	default:
		return "↑/↓ · Tab to complete · Enter to insert"
	}
}

// mention finds the unfinished path that ends at the cursor, and returns the offset of
// its @. The path is one word, or any text after @" whose quote has not been closed.
func mention(b *edit.Buffer) (from int, query string, found bool) {
	before := styled.Tail(b.BeforeCursor(), maxMention)
	for at := strings.LastIndexByte(before, '@'); at >= 0; at = strings.LastIndexByte(before[:at], '@') {
		from = b.Cursor() - len(before) + at
		if from > 0 && !strings.ContainsRune(" \t\n([", rune(b.Text()[from-1])) {
			continue
		}
		if query, quoted := strings.CutPrefix(before[at+1:], `"`); quoted {
			return from, query, !strings.ContainsAny(query, "\"\n")
		}
		return from, before[at+1:], !strings.ContainsAny(before[at+1:], " \t\n")
	}
	return 0, "", false
}

// updateFileMenu opens, filters or closes the menu after an edit. It lists the workspace each time the menu opens.
func (c *Composer) updateFileMenu() {
	m := &c.files
	from, query, found := mention(&c.draft.Buffer)
	if !found {
		m.close()
		return
	}
	if !m.open && !m.listing {
		m.listing = true
		c.options.Async(c.listFiles)
	}
	if !m.open && !m.listingResources {
		m.listingResources = true
		c.options.Async(c.listResources)
	}
	m.open, m.from, m.query, m.pending = true, from, query, nil
	c.matchFiles()
}

func (c *Composer) listFiles(ctx context.Context) (then func()) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	listing, err := session.Call(ctx, c.options.Session, session.ReadPaths{Limit: maxPaths})
	index := newPathIndex(listing.Paths, listing.Complete || err != nil)
	return func() {
		c.notices.Report(err)
		c.files.index, c.files.listing = index, false
		c.matchFiles()
	}
}

// matchFiles starts a match if the list is out of date, and otherwise applies the pending key.
func (c *Composer) matchFiles() {
	m := &c.files
	if !m.open || m.matching || m.index == nil {
		return
	}
	if m.upToDate() && m.listedIndex == m.index {
		if key := m.pending; key != nil {
			taken := c.fileKey(key)
			if !taken && edit.IsEnter(key) { // Nothing matches after all, so Enter means what it does without the menu.
				c.Key(key)
			}
		}
		return
	}
	m.matching = true
	index, query, resources := m.index, m.query, m.resources
	if c.inShell() {
		resources = nil
	}
	c.options.Async(func(context.Context) func() {
		items := withResources(index.match(query), resources, query)
		return func() {
			m.matching = false
			if m.open {
				at := 0 // A new listing for the same query keeps the item that the user has moved to.
				if selected, _ := m.list.Selected(); m.listedQuery == query && m.list.At > 0 {
					at = max(slices.IndexFunc(items, func(it list.Item) bool { return it.ID == selected.ID }), 0)
				}
				m.list, m.listedQuery, m.listedIndex = list.List{Items: items, At: at}, query, index
			}
			c.matchFiles()
		}
	})
}

func (c *Composer) fileKey(key *tcell.EventKey) bool {
	m := &c.files
	selected, found := m.list.Selected()
	tab := key.Key() == tcell.KeyTab
	m.pending = nil
	switch {
	case key.Key() == tcell.KeyEsc:
		m.close()
	case (tab || edit.IsEnter(key) && found) && !m.upToDate(), tab && !found && (m.listing || m.listingResources):
		m.pending = key
	case !found:
		if tab {
			m.close()
		}
		return false
	case edit.Vertical(key) != 0:
		m.list.Step(edit.Vertical(key))
	case tab || edit.IsEnter(key):
		if !c.insertResource(selected.ID) {
			c.insertPath(selected.ID, tab)
		}
	default:
		return false
	}
	return true
}

// insertPath replaces the mention with path. If descend is set and path is a
// folder, the mention stays unfinished, so that the menu lists what is in the folder.
func (c *Composer) insertPath(path string, descend bool) {
	var text, quote string
	if strings.ContainsAny(path, " \t") || c.files.from == 0 && strings.HasPrefix(path, "!") {
		quote = `"`
	}
	switch {
	case descend && strings.HasSuffix(path, "/"):
		text = "@" + quote + path
	case c.inShell() && strings.ContainsAny(path, " \t\n'\"\\$`&|;<>()*?[]{}#~!"):
		text = "'" + strings.ReplaceAll(path, "'", `'\''`) + "' "
	case c.inShell() || attachable(path) || strings.HasSuffix(path, "/"):
		text = quote + path + quote + " "
	default: // The @ stays, so that the file's text is sent with the message.
		text = "@" + quote + path + quote + " "
	}
	c.draft.ReplaceFrom(c.files.from, text)
	c.edited()
	if attachable(path) && !c.inShell() {
		c.attach("./" + path)
	}
}

// pathIndex is a listing of the workspace, the shallow and short paths first. It never changes.
type pathIndex struct {
	paths, lower []string
	complete     bool
}

func newPathIndex(paths []string, complete bool) *pathIndex {
	weight := func(path string) int {
		depth := strings.Count(path[:len(path)-1], "/")
		if path[0] == '.' {
			depth++
		}
		return depth
	}
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(weight(a)-weight(b), len(a)-len(b), strings.Compare(a, b))
	})
	index := &pathIndex{paths, make([]string, len(paths)), complete}
	for i, path := range paths {
		index.lower[i] = strings.ToLower(path)
	}
	return index
}

// match returns the paths whose names start with query, then those that contain it,
// then those that have its letters in order.
func (x *pathIndex) match(query string) []list.Item {
	query = strings.ToLower(strings.TrimPrefix(query, "./"))
	var starting, containing, others []string
	for i, path := range x.lower {
		switch name := path[strings.LastIndexByte(path[:len(path)-1], '/')+1:]; {
		case path == query && strings.HasSuffix(path, "/"):
			starting = slices.Insert(starting, 0, x.paths[i])
		case strings.HasPrefix(name, query), strings.Contains(query, "/") && strings.HasPrefix(path, query):
			starting = append(starting, x.paths[i])
		case strings.Contains(path, query):
			containing = append(containing, x.paths[i])
		default:
			others = append(others, x.paths[i])
		}
	}
	found := slices.Concat(starting, containing)
	if len(found) < maxMatches {
		matches := fuzzy.FindNoSort(query, others)
		slices.SortFunc(matches, func(a, b fuzzy.Match) int { return cmp.Or(b.Score-a.Score, a.Index-b.Index) })
		for _, match := range matches[:min(len(matches), maxMatches)] {
			found = append(found, match.Str)
		}
	}
	var items []list.Item
	for _, path := range found[:min(len(found), maxMatches)] {
		items = append(items, list.Item{ID: path, Name: path})
	}
	return items
}
