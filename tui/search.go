package tui

import (
	"fmt"
	"slices"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
	"agent/tui/styled"
)

// longestQuery is in bytes.
const longestQuery = 200

// searchSheet is a transcript with a query below it. Being a sheet, it keeps its
// keys from the draft and from any prompt that arrives.
type searchSheet struct {
	view    *transcriptView
	query   draft
	matches matches
	// The current match is the nth of the entry with the ID current, which is "" if there is none.
	current string
	nth     int
	// opened is true if that entry is open for the match alone.
	opened bool
	// began is the view as it was, with the ID of its lowest entry.
	began struct {
		away         bool
		top          place
		topID, entry string
	}
	// seek is true until the view, at the size that it is drawn in, has moved to the match.
	seek bool
}

// search looks in the uppermost transcript.
func (c *controller) search(text string) {
	views := c.transcripts()
	v := views[len(views)-1]
	v.loadEarlier()
	s := &searchSheet{view: v}
	s.began.entry = replyID
	if entries := v.inView(); v.away && len(entries) > 0 {
		s.began.entry = entries[0].ID
	}
	s.began.away, s.began.top, s.began.topID = v.away, v.top, v.topID
	c.open(s)
	s.paste(text)
}

func (s *searchSheet) title() styled.Line { return styled.New("Search", styled.Bold) }
func (s *searchSheet) hint() string       { return "↑ or Enter for earlier · ↓ for later · " }
func (s *searchSheet) ticks() bool        { return false }
func (s *searchSheet) scroll(n int)       { s.view.scroll(n) }
func (s *searchSheet) page(direction int) { s.view.page(direction) }

func (s *searchSheet) paste(text string) {
	s.query.insert(styled.Head(inline(text), max(longestQuery-len(s.query.text), 0)))
	s.restart()
}

func (s *searchSheet) key(key *tcell.EventKey) {
	switch key.Key() {
	case tcell.KeyUp, tcell.KeyEnter, tcell.KeyCtrlS, tcell.KeyCtrlP:
		s.step(-1)
	case tcell.KeyDown, tcell.KeyCtrlN:
		s.step(1)
	case tcell.KeyHome:
		s.view.toStart()
	case tcell.KeyEnd:
		s.view.toEnd()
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

// restart goes to the last match that is not below where the search began, or else to the first.
func (s *searchSheet) restart() {
	hits := s.matches.in(s.view, s.query.text)
	if len(hits) == 0 {
		s.choose("", 0)
		s.view.away, s.view.top, s.view.topID = s.began.away, s.began.top, s.began.topID
		return
	}
	switch at, found := findHit(hits, s.began.entry); {
	case found:
		s.choose(hits[at].id, hits[at].count-1)
	case at > 0:
		s.choose(hits[at-1].id, hits[at-1].count-1)
	default:
		s.choose(hits[0].id, 0)
	}
}

// step goes to the next match in a direction, and around at either end.
func (s *searchSheet) step(direction int) {
	hits := s.matches.in(s.view, s.query.text)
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

// choose opens a match's card, and closes the one that it opened before.
func (s *searchSheet) choose(id string, nth int) {
	v := s.view
	if s.opened {
		v.setOpen(s.current, false)
	}
	s.current, s.nth, s.opened, s.seek = id, nth, false, true
	item, found := v.find(id)
	if !found {
		return
	}
	if e := v.fold.Entries[item]; !v.opened[id] && (e.Kind == transcript.ToolEntry || nth < s.matches.count(e.Reasoning)) {
		s.opened = true
		v.setOpen(id, true)
	}
	if v.picked != "" {
		v.picked = id
	}
}

func (s *searchSheet) tally() styled.Line {
	total, number := 0, 0
	for _, hit := range s.matches.in(s.view, s.query.text) {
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
		return styled.New(count(total, "match", "matches"), styled.Cyan)
	default:
		return styled.New(fmt.Sprintf("%d of %d", number, total), styled.Cyan)
	}
}

func (s *searchSheet) draw(screen tcell.Screen, y, width, height int, focused bool) {
	if height < 1 {
		return
	}
	v, tally := s.view, s.tally()
	v.SetRect(0, y, width, height-1)
	var current mark
	if item, found := v.find(s.current); found {
		if current = s.matches.locate(v, item, s.nth); s.seek {
			v.reveal(current.place)
		}
	}
	s.seek = false
	v.Draw(screen)
	rows := v.visible()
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
