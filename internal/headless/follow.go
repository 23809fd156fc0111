package headless

import (
	"context"
	"errors"
	"sync"
	"time"

	"agent/internal/session"
	"agent/internal/transcript"
)

// claimInterval is how often FollowUntilFree tries to open the session.
const claimInterval = 100 * time.Millisecond

// FollowUntilFree prints what a session does in the process that owns it, from the start of the current run.
// Once that process has let the session go, it opens the session. The end of ctx does not disturb the run.
// If another process takes the session over, as when a run is finished headless, that one is named.
func FollowUntilFree(ctx context.Context, p *Printer, host session.Host, owner *session.OwnedError) (session.Held, error) {
	id := owner.ID
	watching, stopWatching := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	defer p.endLine()
	defer watcher.Wait()
	defer stopWatching()
	f := &follower{Printer: p}
	watcher.Go(func() {
		_ = host.Session(id).Follow(watching, 0, f.event) // Opening the session meets the same error.
	})
	for {
		held, err := host.Open(ctx, session.Open{ID: id})
		current, owned := errors.AsType[*session.OwnedError](err)
		if !owned {
			return held, err
		}
		if current.PID != owner.PID && current.PID != 0 {
			owner = current
			f.announce(owner)
		}
		select {
		case <-time.After(claimInterval):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// follower prints the events of another process's runs.
type follower struct {
	*Printer
	// printing is held for each use of the printer.
	printing sync.Mutex
	// unfinished collects the events of the run in progress, until the backlog has been read.
	unfinished []transcript.Event
	live       bool
}

func (f *follower) announce(owner *session.OwnedError) {
	f.printing.Lock()
	defer f.printing.Unlock()
	f.Progress("Now the %v.", owner)
}

func (f *follower) event(e transcript.Event) error {
	f.printing.Lock()
	defer f.printing.Unlock()
	if f.live {
		return f.print(e)
	}
	switch e.Body.(type) {
	case transcript.Result:
		f.unfinished = nil
	case transcript.BacklogDone:
		f.live = true
		for _, earlier := range f.unfinished {
			if err := f.print(earlier); err != nil {
				return err
			}
		}
	default:
		f.unfinished = append(f.unfinished, e)
	}
	return nil
}

func (f *follower) print(e transcript.Event) error {
	switch body := e.Body.(type) {
	case transcript.User:
		f.Progress("› %.400s", body.Typed())
	case transcript.Steer:
		f.Progress("› %.400s", body.Text)
	case transcript.Queued:
		return nil // It is printed when it runs.
	case transcript.Approval:
		f.Progress("waiting for approval where the session is open: %s", body.Title)
	case transcript.Question:
		f.Progress("waiting for an answer: %.400s", body.Question)
	}
	return f.Event(e)
}
