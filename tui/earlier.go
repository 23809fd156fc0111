package tui

import (
	"agent/internal/transcript"
	"agent/store"
)

// openingEntries is about how many a session opens with.
const openingEntries = 120

// openAtEnd folds the session's last span, so that a long one opens as fast as a short
// one, and returns the record to follow from. That is zero for a session at work, whose
// run may have begun before the span, and after an error, which Follow then reports.
func (c *controller) openAtEnd() uint64 {
	span, err := c.host.Span(c.ctx, c.session.ID(), store.End, openingEntries)
	if err != nil || span.Running || len(span.Events) == 0 {
		return 0
	}
	spent, err := c.host.Spending(c.ctx, c.session.ID(), span.Head)
	if err != nil {
		return 0
	}
	c.fold, c.partial = *span.Fold(), true
	c.fold.Usage, c.fold.Context = spent.Usage, spent.Context
	if span.Before > 0 {
		c.transcript.earlier = c.completeFold
	}
	return span.Head
}

// completeFold reads the rest of the session, for what needs more than its end. It does so
// once, and on the event loop, so that the key which asked acts on the whole.
func (c *controller) completeFold() {
	if !c.partial {
		return
	}
	c.partial, c.transcript.earlier = false, nil
	events, err := c.host.Backlog(c.ctx, c.session.ID())
	if err != nil {
		if c.ctx.Err() == nil {
			c.loop.stop(err)
		}
		return
	}
	c.fold.Complete(events)
	c.transcript.version++
	clear(c.transcript.layouts)
}

// rebuilds says whether an event moves or drops entries that the last span may lack.
func rebuilds(e transcript.Event) bool {
	switch e.Body.(type) {
	case transcript.Compaction, transcript.Rewind:
		return e.Actor == ""
	}
	return false
}

// loadEarlier gives the view any entries that lie above its first, which renumbers its items.
func (v *transcriptView) loadEarlier() {
	if v.earlier != nil {
		v.earlier()
	}
}

// loadWithin is loadEarlier, if the first entry may be n rows or fewer above the view.
func (v *transcriptView) loadWithin(n int) {
	if v.earlier == nil || v.height() == 0 {
		return
	}
	if rows := v.visible(); len(rows) == 0 || rows[0].item <= n {
		v.earlier()
	}
}
