package search

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/gdamore/tcell/v2"

	"agent/tui/edit"
	"agent/tui/styled"
)

// maxQuery is the length of the longest query, in bytes.
const maxQuery = 200

// Sheet is a search in progress: a Source with a query below it.
type Sheet struct {
	Source
	query   edit.Field
	matches matches

	// The current match is the nth of the part whose ID is current. That ID is "" if there is no match.
	current string
	nth     int
	// collapse closes whatever was opened to show the current match.
	collapse func()
	// mustReveal makes the next frame scroll to the current match. Only a frame knows the view's size.
	mustReveal bool

	// These three are the results of Source.BeginSearch.
	start     string
	direction int
	restore   func()
}

// New begins a search of source, with an empty query.
func New(source Source) *Sheet {
	s := &Sheet{Source: source, collapse: func() {}, matches: matches{parts: map[string]*cachedPart{}}}
	s.start, s.direction, s.restore = source.BeginSearch()
	return s
}

// Title is shown above the sheet.
func (*Sheet) Title() styled.Line { return styled.New("Search", styled.Bold) }

// Hint names the sheet's keys, each followed by a separator.
func (s *Sheet) Hint() string {
	if s.direction > 0 {
		return "↓ or Enter for the next · ↑ for the one before · "
	}
	return "↑ or Enter for earlier · ↓ for later · "
}

// Paste adds text to the query.
func (s *Sheet) Paste(text string) {
	s.query.Insert(styled.Head(styled.Inline(text), max(maxQuery-len(s.query.Text()), 0)))
	s.restart()
}

// Key edits the query or moves between the matches.
func (s *Sheet) Key(key *tcell.EventKey) {
	switch k := key.Key(); k {
	case tcell.KeyEnter, tcell.KeyCtrlS:
		s.step(s.direction)
	case tcell.KeyUp, tcell.KeyCtrlP, tcell.KeyDown, tcell.KeyCtrlN:
		s.step(edit.Vertical(key))
	case tcell.KeyHome:
		s.ToStart()
	case tcell.KeyEnd:
		s.ToEnd()
	case tcell.KeyBackspace, tcell.KeyBackspace2, tcell.KeyCtrlW, tcell.KeyCtrlU:
		s.query.Key(tcell.NewEventKey(k, 0, tcell.ModNone))
		s.restart()
	case tcell.KeyRune:
		s.Paste(string(key.Rune()))
	}
}

func (s *Sheet) hits() []hit { return s.matches.find(s.Source, s.query.Text()) }

// restart goes to the first match in the search's direction or, failing that, to the nearest in the other.
func (s *Sheet) restart() {
	hits := s.hits()
	switch at, found := findHit(hits, s.start); {
	case len(hits) == 0:
		s.choose("", 0)
		s.restore()
	case s.direction < 0 && found:
		s.choose(hits[at].id, hits[at].count-1)
	case s.direction < 0 && at > 0, at == len(hits):
		s.choose(hits[at-1].id, hits[at-1].count-1)
	default:
		s.choose(hits[at].id, 0)
	}
}

// step goes to the next match in a direction, and wraps around at either end.
func (s *Sheet) step(direction int) {
	hits := s.hits()
	at, found := findHit(hits, s.current)
	switch nth := s.nth + direction; {
	case !found:
		s.restart()
	case nth >= 0 && nth < hits[at].count:
		s.choose(s.current, nth)
	case direction > 0:
		s.choose(hits[(at+1)%len(hits)].id, 0)
	default:
		previous := hits[(at-1+len(hits))%len(hits)]
		s.choose(previous.id, previous.count-1)
	}
}

func (s *Sheet) choose(id string, nth int) {
	s.collapse()
	s.current, s.nth, s.mustReveal = id, nth, true
	s.collapse = s.Expand(s.query.Text(), id, nth)
}

// leaveVanishedPart moves to the next part if the current one is gone. That
// happens when a streaming reply becomes an entry.
func (s *Sheet) leaveVanishedPart() {
	hits := s.hits()
	switch at, found := findHit(hits, s.current); {
	case found || s.current == "":
	case at < len(hits):
		s.choose(hits[at].id, min(s.nth, hits[at].count-1))
	default:
		s.choose("", 0)
	}
}

// tally says which match is the current one, as in "2 of 7".
func (s *Sheet) tally() styled.Line {
	total, number := 0, 0
	for _, hit := range s.hits() {
		if hit.id == s.current {
			number = total + min(s.nth+1, hit.count)
		}
		total += hit.count
	}
	switch {
	case s.query.Text() == "":
		return nil
	case total == 0:
		return styled.New("No matches", styled.Yellow)
	case number == 0:
		return styled.New(english.Plural(total, "match", "matches"), styled.Cyan)
	default:
		return styled.New(fmt.Sprintf("%d of %d", number, total), styled.Cyan)
	}
}

// Draw draws the source with its matches highlighted, and the query in the last row.
func (s *Sheet) Draw(screen tcell.Screen, at styled.Area, focused bool) {
	if at.Height < 1 {
		return
	}
	at.Height--
	s.Resize(at)
	s.leaveVanishedPart()
	var current position
	if s.current != "" {
		current = s.matches.locate(s.Locate(s.query.Text(), s.current, s.nth))
		if s.mustReveal {
			s.Reveal(current.Place)
		}
	}
	s.mustReveal = false
	s.Source.Draw(screen, at, false)
	rows, tally := s.Visible(), s.tally()
	for i, row := range s.matches.highlight(rows, current) {
		if !slices.Equal(row, rows[i].Line) {
			row.Draw(screen, 0, at.Y+i, at.Width)
		}
	}
	y, room := at.Y+at.Height, max(at.Width-tally.Width()-styled.Gutter.Width()-3, 1)
	typed := styled.New(s.query.Text(), styled.Plain).Break(room)
	field := styled.Join(styled.New("/ ", styled.Cyan.Bold(true)), typed[len(typed)-1])
	styled.DrawRight(screen, y, at.Width, tally)
	field.Draw(screen, 0, y, at.Width)
	if focused {
		screen.ShowCursor(field.Width(), y)
	}
}
