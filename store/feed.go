package store

import (
	"slices"

	"agent/internal/transcript"
)

// Cursor is one reader's position in a session. Set Seq to the last record that the reader already has. A
// cursor stays valid when the session is closed and opened again.
type Cursor struct {
	Seq uint64

	reply           *reply
	text, reasoning int // bytes of reply that the reader has
	output          transcript.Output
	attached        []transcript.File
	announced       *transcript.Result
}

// Page is a reader's next events.
type Page struct {
	Events []transcript.Event
	// More means that there are further records to read now.
	More bool
	// Owned says that the session had an owner when the page was read. Without an owner, no run is adding records.
	Owned bool
	// Wake is closed when anything changes after this page, or the session is closed.
	Wake <-chan struct{}
}

// Read returns the events that follow c, and advances c. Writers never wait for readers: a reader that
// falls behind gets the records from the journal, and the deltas that it missed joined into one.
func (s *Session) Read(c *Cursor) (Page, error) {
	// Take the head, the reply and the wake channel under one lock, so that no change is missed.
	s.mu.Lock()
	head, current, unrecorded := s.info.LastSeq, s.live.reply, s.live.unrecorded
	attached, output := s.live.attached, s.live.output
	page := Page{Owned: s.info.Owner != nil, Wake: s.wake}
	var text, reasoning string
	if current != nil {
		text, reasoning = current.text.String(), current.reasoning.String()
	}
	s.mu.Unlock()

	if c.Seq < head {
		const pageRecords = 128
		var err error
		page.Events, err = s.Records(c.Seq, min(head, c.Seq+pageRecords))
		if err != nil {
			return Page{}, err
		}
		for _, e := range page.Events {
			c.Seq = e.Seq
			if endsReply(e) {
				c.reply, c.text, c.reasoning = nil, 0, 0
			}
		}
	}
	page.More = c.Seq < head
	if page.More {
		return page, nil
	}
	if delta, ok := c.advance(current, text, reasoning); ok {
		page.Events = append(page.Events, transcript.Event{Body: delta})
	}
	if output != c.output && output.Text != "" {
		c.output = output
		page.Events = append(page.Events, transcript.Event{Body: output})
	}
	if !slices.Equal(attached, c.attached) {
		c.attached = attached
		page.Events = append(page.Events, transcript.Event{Body: transcript.Attached{Files: append([]transcript.File{}, attached...)}})
	}
	if unrecorded != nil && unrecorded != c.announced {
		c.announced = unrecorded
		page.Events = append(page.Events, transcript.Event{Body: *unrecorded})
	}
	return page, nil
}

// advance returns the part of the reply that the reader lacks.
func (c *Cursor) advance(current *reply, text, reasoning string) (transcript.Delta, bool) {
	delta := transcript.Delta{Reset: true, Text: text, Reasoning: reasoning}
	had := c.text+c.reasoning > 0
	if had && c.reply == current {
		delta = transcript.Delta{Text: text[c.text:], Reasoning: reasoning[c.reasoning:]}
	}
	c.reply, c.text, c.reasoning = current, len(text), len(reasoning)
	return delta, delta.Text != "" || delta.Reasoning != "" || delta.Reset && had
}

// wakeReaders closes the Wake channel of every page read so far. The caller must hold s.mu.
func (s *Session) wakeReaders() {
	close(s.wake)
	s.wake = make(chan struct{})
}
