package tui

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"agent/tui/styled"
)

// longestQuery is in bytes.
const longestQuery = 200

// searchable is a transcript or a text, in parts whose IDs sort as they are shown.
type searchable interface {
	tview.Primitive
	scroll(n int)
	page(direction int)
	toStart()
	toEnd()
	visible() []placedRow
	reveal(place)
	// beginSearch returns the part from which a search starts and the direction in
	// which it goes, and a function that puts the view back where it is now.
	beginSearch() (id string, direction int, back func())
	// parts gives the text of each, with a revision that changes when the text does.
	parts(each func(id string, revision any, text func() string))
	// edition changes when any part does.
	edition() any
	// uncover opens whatever hides a part's nth match, until cover is called.
	uncover(m *matches, id string, nth int) (cover func())
	locate(m *matches, id string, nth int) mark
}

// searchSheet is a transcript or a text with a query below it. Being a sheet, it
// keeps its keys from the draft and from any prompt that arrives.
type searchSheet struct {
	searchable
	query   draft
	matches matches
	// The current match is the nth of the part with the ID current, which is "" if there is none.
	current string
	nth     int
	cover   func()
	// These are what beginSearch gave.
	from      string
	direction int
	back      func()
	// seek is true until the view, at the size that it is drawn in, has moved to the match.
	seek bool
}

// search looks in the uppermost transcript or page.
func (c *controller) search(text string) {
	s := &searchSheet{searchable: c.transcript, cover: func() {}}
	for _, open := range c.sheets {
		switch open := open.(type) {
		case *viewer:
			s.searchable = open.searchable
		case *confirmation:
			s.searchable = open.body
		}
	}
	s.from, s.direction, s.back = s.beginSearch()
	c.open(s)
	s.paste(text)
}

func (s *searchSheet) title() styled.Line { return styled.New("Search", styled.Bold) }
func (s *searchSheet) ticks() bool        { return false }

func (s *searchSheet) hint() string {
	if s.direction > 0 {
		return "↓ or Enter for the next · ↑ for the one before · "
	}
	return "↑ or Enter for earlier · ↓ for later · "
}

func (s *searchSheet) paste(text string) {
	s.query.insert(styled.Head(inline(text), max(longestQuery-len(s.query.text), 0)))
	s.restart()
}

func (s *searchSheet) key(key *tcell.EventKey) {
	switch key.Key() {
	case tcell.KeyEnter, tcell.KeyCtrlS:
		s.step(s.direction)
	case tcell.KeyUp, tcell.KeyCtrlP, tcell.KeyDown, tcell.KeyCtrlN:
		s.step(vertical(key))
	case tcell.KeyHome:
		s.toStart()
	case tcell.KeyEnd:
		s.toEnd()
	case tcell.KeyBackspace, tcell.KeyBackspace2:
		s.erase(s.query.glyphLeft())
	case tcell.KeyCtrlW:
		s.erase(s.query.wordLeft(notSpace))
	case tcell.KeyCtrlU:
		s.erase(0)
	case tcell.KeyRune:
		s.paste(string(key.Rune()))
	}
}

func (s *searchSheet) erase(to int) {
	s.query.deleteTo(to, erasingEdit)
	s.restart()
}

func (s *searchSheet) hits() []hit { return s.matches.in(s.searchable, s.query.text) }

// restart goes to the first match in the search's direction, or else to the nearest in the other.
func (s *searchSheet) restart() {
	hits := s.hits()
	switch at, found := findHit(hits, s.from); {
	case len(hits) == 0:
		s.choose("", 0)
		s.back()
	case s.direction < 0 && found:
		s.choose(hits[at].id, hits[at].count-1)
	case s.direction < 0 && at > 0, at == len(hits):
		s.choose(hits[at-1].id, hits[at-1].count-1)
	default:
		s.choose(hits[at].id, 0)
	}
}

// step goes to the next match in a direction, and around at either end.
func (s *searchSheet) step(direction int) {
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
		hit := hits[(at-1+len(hits))%len(hits)]
		s.choose(hit.id, hit.count-1)
	}
}

func (s *searchSheet) choose(id string, nth int) {
	s.cover()
	s.current, s.nth, s.seek = id, nth, true
	s.cover = s.uncover(&s.matches, id, nth)
}

// follow moves on from a part that is gone, as a reply is once it has become an entry.
func (s *searchSheet) follow() {
	hits := s.hits()
	switch at, found := findHit(hits, s.current); {
	case found || s.current == "":
	case at < len(hits):
		s.choose(hits[at].id, min(s.nth, hits[at].count-1))
	default:
		s.choose("", 0)
	}
}

func (s *searchSheet) tally() styled.Line {
	total, number := 0, 0
	for _, hit := range s.hits() {
		if hit.id == s.current {
			number = total + min(s.nth+1, hit.count)
		}
		total += hit.count
	}
	switch {
	case s.query.text == "":
		return nil
	case total == 0:
		return styled.New("No matches", styled.Yellow)
	case number == 0:
		return styled.New(english.Plural(total, "match", "matches"), styled.Cyan)
	default:
		return styled.New(fmt.Sprintf("%d of %d", number, total), styled.Cyan)
	}
}

func (s *searchSheet) draw(screen tcell.Screen, y, width, height int, focused bool) {
	if height < 1 {
		return
	}
	s.SetRect(0, y, width, height-1)
	var current mark
	if s.follow(); s.current != "" {
		if current = s.locate(&s.matches, s.current, s.nth); s.seek {
			s.reveal(current.place)
		}
	}
	s.seek = false
	s.Draw(screen)
	rows, tally := s.visible(), s.tally()
	for i, row := range s.matches.highlight(rows, current) {
		if !slices.Equal(row, rows[i].Line) {
			row.Draw(screen, 0, y+i, width)
		}
	}
	room := max(width-tally.Width()-gutter.Width()-3, 1)
	typed := styled.New(s.query.text, styled.Plain).Break(room)
	field := styled.Join(styled.New("/ ", styled.Cyan.Bold(true)), typed[len(typed)-1])
	drawRight(screen, y+height-1, width, tally)
	if field.Draw(screen, 0, y+height-1, width); focused {
		screen.ShowCursor(field.Width(), y+height-1)
	}
}
