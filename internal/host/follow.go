package host

import (
	"context"
	"errors"
	"time"

	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

// idlePoll is how often the sidecar of an idle session is looked at. Its file
// stays closed meanwhile, so that any process can take it.
const idlePoll = 200 * time.Millisecond

// ErrOrphaned means that a message is still queued, and its session has no owner to run it.
var ErrOrphaned = errors.New("the session's owner left before it ran the message")

// errEnough is how a reader ends its own stream.
var errEnough = errors.New("enough")

// Follow gives each the records that follow after, then one BacklogDone, then
// the live events, until ctx ends or each fails. No record is missed or
// repeated when the session changes hands, and each may take its time.
func (h *Host) Follow(ctx context.Context, id string, after uint64, each func(transcript.Event) error) error {
	f := follower{host: h, id: id, cursor: store.Cursor{Seq: after}, each: each}
	return f.run(ctx)
}

// Backlog returns all that a session holds now.
func (h *Host) Backlog(ctx context.Context, id string) ([]transcript.Event, error) {
	var events []transcript.Event
	err := h.Follow(ctx, id, 0, func(e transcript.Event) error {
		if _, done := e.Body.(transcript.BacklogDone); done {
			return errEnough
		}
		events = append(events, e)
		return nil
	})
	if errors.Is(err, errEnough) {
		return events, nil
	}
	return nil, err
}

// Await gives each the events of one message and of its run, and returns that
// run's result, which each does not get.
func (h *Host) Await(ctx context.Context, id string, receipt wire.Receipt, each func(transcript.Event) error) (transcript.Result, error) {
	result := transcript.Result{SessionID: id, MessageID: receipt.MessageID, Deliveries: []string{}}
	running := false
	f := follower{host: h, id: id, cursor: store.Cursor{Seq: receipt.Seq - 1}, onIdle: ErrOrphaned}
	f.each = func(e transcript.Event) error {
		own := running
		switch body := e.Body.(type) {
		case transcript.Queued:
			own = body.ID == receipt.MessageID
		case transcript.Withdrawn:
			if own = false; body.ID == receipt.MessageID {
				result.Status, result.Error = transcript.Interrupted, "the message was taken out of the queue"
				return errEnough
			}
		case transcript.User:
			running = body.ID == receipt.MessageID
			own = running
		case transcript.Result:
			if running {
				result = body
				return errEnough
			}
		case transcript.BacklogDone, transcript.Attached:
			own = false
		}
		if own {
			return each(e)
		}
		return nil
	}
	if err := f.run(ctx); !errors.Is(err, errEnough) {
		return result, err
	}
	return result, nil
}

// follower is one reader of one session.
type follower struct {
	host     *Host
	id       string
	cursor   store.Cursor
	each     func(transcript.Event) error
	caughtUp bool
	// onIdle, if set, is returned at the end of a session that nobody owns.
	onIdle error
}

func (f *follower) run(ctx context.Context) error {
	for ctx.Err() == nil {
		var page store.Page
		relayed := false
		err := f.host.route(ctx, f.id, func(s *Session) (err error) {
			page, err = s.journal.Read(&f.cursor)
			return err
		}, func(owner wire.Client) error {
			err := owner.Follow(ctx, "/peer/sessions/"+f.id+"/events", f.cursor.Seq, func(e transcript.Event) error {
				relayed, f.cursor = true, store.Cursor{Seq: max(f.cursor.Seq, e.Seq)}
				return f.emit(e)
			})
			if relayed && errors.Is(err, wire.ErrUnreachable) {
				return errHandedOver
			}
			return err
		})
		if errors.Is(err, errHandedOver) {
			err = pause(ctx, idlePoll/4)
		} else if err == nil {
			err = f.deliver(ctx, page)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

var errHandedOver = errors.New("the owner's stream ended")

// deliver hands over a page, with the session no longer held, and waits for the next.
func (f *follower) deliver(ctx context.Context, page store.Page) error {
	for _, e := range page.Events {
		if err := f.emit(e); err != nil {
			return err
		}
	}
	if page.More {
		return nil
	}
	if err := f.emit(transcript.Event{Body: transcript.BacklogDone{}}); err != nil {
		return err
	}
	if page.Owned {
		select {
		case <-page.Wake:
		case <-ctx.Done():
		}
		return nil
	}
	for f.onIdle == nil {
		if err := pause(ctx, idlePoll); err != nil {
			return err
		}
		if info, err := f.host.options.Store.Info(f.id); err != nil || info.Owner != nil || info.LastSeq > f.cursor.Seq {
			return err
		}
	}
	if info, _ := f.host.options.Store.Info(f.id); info.LastSeq > f.cursor.Seq {
		return nil
	}
	return f.onIdle
}

func (f *follower) emit(e transcript.Event) error {
	if _, marker := e.Body.(transcript.BacklogDone); marker {
		if f.caughtUp {
			return nil
		}
		f.caughtUp = true
	}
	return f.each(e)
}
