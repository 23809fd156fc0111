package tui

import (
	"context"
	"time"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/tui/loop"
	pane "agent/tui/transcript"
)

// openingEntries is roughly how many entries are read when a session is opened.
const openingEntries = 120

// feed follows a session's events, and keeps the fold that the screen shows.
type feed struct {
	session session.Session
	scope   *loop.Scope
	view    *pane.View
	// applied is called after the fold has applied an event.
	applied func(transcript.Event, transcript.Change)

	fold     transcript.Fold
	partial  bool // the fold holds only the session's last span
	live     bool // the backlog has been read, so events are new
	runBegan time.Time
	// awaitsVisitor is true while the run waits for a visitor to answer a question, which the fold leaves out.
	awaitsVisitor bool
	// planning is true if the last message asked for a plan, and planned once its run has completed.
	planning, planned bool
}

// openAtEnd folds the session's last span, so that a long session opens as fast as a short one, and returns
// the record to follow from. It returns zero, to follow from the start, if a run is in progress, because the
// run may have begun before the span. It does the same after an error, which Follow will then report.
func (f *feed) openAtEnd() (after uint64) {
	span, err := session.Call(f.scope.Context, f.session, session.ReadSpan{Before: session.End, Entries: openingEntries})
	if err != nil || span.Running || len(span.Events) == 0 {
		return 0
	}
	spent, err := session.Call(f.scope.Context, f.session, session.ReadSpending{Through: span.Head})
	if err != nil {
		return 0
	}
	f.fold, f.partial = *span.Fold(), true
	f.fold.Usage, f.fold.Context = spent.Usage, spent.Context
	for _, e := range span.Events {
		f.trackPlan(e)
	}
	if span.Before > 0 {
		f.view.Earlier = f.complete
	}
	return span.Head
}

// complete adds the rest of the session to a partial fold. It runs on the
// event loop, so that the key which needed the rest acts on the whole session.
func (f *feed) complete() {
	if !f.partial {
		return
	}
	f.partial, f.view.Earlier = false, nil
	events, err := session.Call(f.scope.Context, f.session, session.ReadAll{})
	if err != nil {
		f.fail(err)
		return
	}
	f.fold.Complete(events)
	f.view.Reload()
}

// follow applies the events after a record, in the background, until the scope is closed.
func (f *feed) follow(after uint64) {
	f.scope.Spawn(func(ctx context.Context) {
		f.fail(f.session.Follow(ctx, after, func(e transcript.Event) error {
			f.scope.Post(func() { f.apply(e) })
			if _, streaming := e.Body.(transcript.Delta); streaming {
				time.Sleep(loop.FrameGap / 2) // The deltas that come meanwhile will arrive joined into one.
			}
			return nil
		}))
	})
}

// fail ends the program because the session cannot be read, unless the session has left the screen.
func (f *feed) fail(err error) {
	if f.scope.Context.Err() == nil {
		f.scope.Stop(err)
	}
}

func (f *feed) apply(e transcript.Event) {
	bySubagent := e.Actor != ""
	switch body := e.Body.(type) {
	case transcript.Compaction, transcript.Rewind:
		if !bySubagent {
			f.complete() // These events move or drop entries that the last span may lack.
		}
	case transcript.BacklogDone:
		f.live = true
	case transcript.User:
		if !bySubagent {
			f.runBegan = e.Time
		}
	case transcript.Question:
		f.awaitsVisitor = body.Recipient != ""
	case transcript.Answer, transcript.ToolResult, transcript.Result:
		f.awaitsVisitor = f.awaitsVisitor && bySubagent
	}
	f.trackPlan(e)
	f.applied(e, f.fold.Apply(e))
}

func (f *feed) trackPlan(e transcript.Event) {
	if e.Actor != "" {
		return
	}
	switch body := e.Body.(type) {
	case transcript.User:
		f.planning, f.planned = body.Planning && !body.Shell, false
	case transcript.Steer:
		f.planning = body.Planning
	case transcript.Result:
		f.planned = f.planning && body.Status == transcript.Completed
	case transcript.Rewind:
		f.planned = false
	}
}
