package host

import (
	"context"
	"errors"
	"time"

	"agent/internal/httpapi"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

// idlePoll is how often a follower checks the sidecar of an idle session. The journal
// stays closed meanwhile, so that any process can become the session's owner.
const idlePoll = 200 * time.Millisecond

func init() {
	handleUnopened(reference.readAll)
	handleUnopened(reference.await)
}

// errStopFollowing is returned by a callback to end its own stream with no error.
var errStopFollowing = errors.New("stop following")

func (r reference) Follow(ctx context.Context, after uint64, each func(transcript.Event) error) error {
	f := follower{host: r.host, id: r.id, cursor: store.Cursor{Seq: after}, each: each}
	return withCode(f.run(ctx))
}

func (r reference) readAll(ctx context.Context, _ session.ReadAll) ([]transcript.Event, error) {
	var events []transcript.Event
	err := r.Follow(ctx, 0, func(e transcript.Event) error {
		if _, done := e.Body.(transcript.BacklogDone); done {
			return errStopFollowing
		}
		events = append(events, e)
		return nil
	})
	return events, err
}

func (r reference) await(ctx context.Context, query session.Await) (transcript.Result, error) {
	receipt := query.Receipt
	result := transcript.Result{SessionID: r.id, MessageID: receipt.MessageID, Deliveries: []string{}}
	running := false
	f := follower{host: r.host, id: r.id, cursor: store.Cursor{Seq: receipt.Seq - 1}, onIdle: session.ErrOrphaned}
	f.each = func(e transcript.Event) error {
		own := running
		switch body := e.Body.(type) {
		case transcript.Queued:
			own = body.ID == receipt.MessageID
		case transcript.Withdrawn:
			own = false
			if body.ID == receipt.MessageID {
				result.Status, result.Error = transcript.Interrupted, "the message was taken out of the queue"
				return errStopFollowing
			}
		case transcript.User:
			running = body.ID == receipt.MessageID
			own = running
		case transcript.Result:
			if running {
				result = body
				return errStopFollowing
			}
		case transcript.BacklogDone, transcript.Attached:
			own = false
		}
		if own {
			return query.Each(e)
		}
		return nil
	}
	err := f.run(ctx)
	return result, err
}

// follower is one reader of one session.
type follower struct {
	host     *Host
	id       string
	cursor   store.Cursor
	each     func(transcript.Event) error
	caughtUp bool
	// onIdle, if set, is returned once all records are read and nobody owns the session.
	onIdle error
}

func (f *follower) run(ctx context.Context) error {
	for ctx.Err() == nil {
		var page store.Page
		relayed := false
		err := f.host.route(ctx, f.id, func(s *openSession) (err error) {
			page, err = s.journal.Read(&f.cursor)
			return err
		}, func(owner wire.Client) error {
			err := owner.Follow(ctx, httpapi.SessionPath(httpapi.EventsPath, f.id), f.cursor.Seq, func(e transcript.Event) error {
				relayed, f.cursor = true, store.Cursor{Seq: max(f.cursor.Seq, e.Seq)}
				return f.emit(e)
			})
			if relayed && errors.Is(err, wire.ErrUnreachable) {
				return errOwnerLeft
			}
			return err
		})
		if errors.Is(err, errOwnerLeft) {
			err = sleep(ctx, idlePoll/4)
		} else if err == nil {
			err = f.emitPage(ctx, page)
		}
		if errors.Is(err, errStopFollowing) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}

var errOwnerLeft = errors.New("the owner's stream ended")

// emitPage emits a page's events, and then waits until there may be more. The follower
// holds no reference to the session meanwhile.
func (f *follower) emitPage(ctx context.Context, page store.Page) error {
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
		if err := sleep(ctx, idlePoll); err != nil {
			return err
		}
		if info, err := f.host.store().Info(f.id); err != nil || info.Owner != nil || info.LastSeq > f.cursor.Seq {
			return err
		}
	}
	if info, _ := f.host.store().Info(f.id); info.LastSeq > f.cursor.Seq {
		return nil
	}
	return f.onIdle
}

// emit passes on only the first BacklogDone, since each new owner sends one of its own.
func (f *follower) emit(e transcript.Event) error {
	if _, marker := e.Body.(transcript.BacklogDone); marker {
		if f.caughtUp {
			return nil
		}
		f.caughtUp = true
	}
	return f.each(e)
}
