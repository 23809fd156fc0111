package host

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"agent/internal/crash"
	"agent/internal/harness"
	"agent/internal/policy"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

// work is the one thing that a session is doing: a run or a compaction.
type work struct {
	messageID string
	cancel    context.CancelCauseFunc
}

// begin makes the session busy, and returns what to do the work with. Like all
// that is unexported here, it is called with s.mu held.
func (s *Session) begin(ctx context.Context, messageID string) (context.Context, *harness.Agent, error) {
	agent, err := s.Agent()
	if err != nil {
		return nil, nil, wire.Errorf(wire.BadRequest, "%v", err)
	}
	if err := s.runnable(); err != nil {
		return nil, nil, err
	}
	if err := s.own(Companion); err != nil { // only a companion's message runs a session that has no claim
		return nil, nil, err
	}
	harness.Recover(s.journal)
	ctx, cancel := context.WithCancelCause(ctx)
	s.work = &work{messageID, cancel}
	s.host.runs.Add(1)
	return ctx, agent, nil
}

// end undoes begin, and starts the next message that is ready.
func (s *Session) end() {
	s.work.cancel(nil)
	s.work = nil
	if err := s.next(); err != nil {
		clear(s.ready) // the queue is paused, and resuming it reports the error
	}
	_ = s.disown() // the records are safe, and the next Open mends the sidecar
	s.host.runs.Done()
}

// start commits a message as the beginning of a run, and returns that record's number.
func (s *Session) start(msg transcript.User, commit committer, blobs ...store.Blob) (uint64, error) {
	delete(s.ready, msg.ID)
	ctx, agent, err := s.begin(context.Background(), msg.ID)
	if err != nil {
		return 0, err
	}
	turn := harness.Turn{Session: s.journal, Terminal: s.host.options.Kind == Terminal && s.claims > 0, Mode: s.Mode}
	turn.Steer = func() error { return s.steer(ctx) }
	msg.Planning = s.Mode() == policy.Planning
	turn.Ask, turn.Connectors, turn.Params = s.ask, s.host.options.Connectors, s.params
	if s.host.options.Attended {
		turn.Approve = s.approve
	}
	if turn.Start, err = commit(msg, blobs...); err != nil {
		clear(s.ready)
		s.end()
		return 0, err
	}
	go func() {
		defer crash.Guard()
		err := agent.Run(ctx, turn)
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if result := harness.Conclude(s.journal, turn.Start.Seq, err); s.isOutside() {
			s.mu.Unlock() // the session stays busy, so replies go out in order
			s.answerVisitor(result)
			s.mu.Lock()
		}
		s.end()
	}()
	return turn.Start.Seq, nil
}

// next starts the oldest queued message that is not paused, if the session is free.
func (s *Session) next() error {
	if s.work != nil || len(s.ready) == 0 {
		return nil
	}
	queue, err := s.journal.Queue()
	if err != nil {
		return err
	}
	for _, e := range queue {
		if msg := transcript.User(e.Body.(transcript.Queued)); s.ready[msg.ID] {
			_, err := s.start(msg, s.journal.Append)
			return err
		}
	}
	return nil
}

// steer moves the queued messages that may join the run into it. Unlike the rest,
// it is called by the run, without s.mu.
func (s *Session) steer(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.ready) == 0 || ctx.Err() != nil {
		return nil
	}
	queue, err := s.journal.Queue()
	for _, e := range queue {
		if msg := transcript.Steer(e.Body.(transcript.Queued)); msg.Steers && s.ready[msg.ID] && err == nil {
			delete(s.ready, msg.ID)
			msg.Planning = s.Mode() == policy.Planning
			_, err = s.journal.Append(msg)
		}
	}
	return err
}

func (s *Session) unpause(messageID string) {
	if s.ready == nil {
		s.ready = map[string]bool{}
	}
	s.ready[messageID] = true
}

func (s *Session) interrupt(cause error) {
	clear(s.ready)
	if s.work != nil {
		s.work.cancel(cause)
	}
}

// Interrupt stops the run and pauses the queue. The partial reply is kept.
func (s *Session) Interrupt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interrupt(context.Canceled)
}

// Resume lets a paused queue run.
func (s *Session) Resume() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.resume()
}

func (s *Session) resume() error {
	queue, err := s.journal.Queue()
	if err != nil {
		return err
	}
	for _, e := range queue {
		s.unpause(e.Body.(transcript.Queued).ID)
	}
	return s.next()
}

// Resume lets a session's paused queue run, in its owner or else here.
func (h *Host) Resume(ctx context.Context, id string) error {
	return h.route(ctx, id, func(s *Session) error {
		if h.options.Kind == Headless {
			return wire.Errorf(wire.Busy, "session %s takes no message from another process now", id)
		}
		return s.Resume()
	}, func(owner wire.Client) error {
		return owner.Call(ctx, http.MethodPost, "/api/sessions/"+id+"/resume", nil, nil)
	})
}

// Withdraw takes a message out of a session's queue, wherever that is owned.
func (h *Host) Withdraw(ctx context.Context, id, messageID string) error {
	return h.route(ctx, id, func(s *Session) error { return s.Withdraw(messageID) }, func(owner wire.Client) error {
		return owner.Call(ctx, http.MethodDelete, "/api/sessions/"+id+"/queue/"+url.PathEscape(messageID), nil, nil)
	})
}

// Withdraw takes a message out of the queue.
func (s *Session) Withdraw(messageID string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.withdraw(messageID)
}

func (s *Session) withdraw(messageID string) error {
	queue, err := s.journal.Queue()
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(queue, func(e transcript.Event) bool { return e.Body.(transcript.Queued).ID == messageID }) {
		return wire.Errorf(wire.NotFound, "that message is no longer in the queue")
	}
	delete(s.ready, messageID)
	_, err = s.journal.Append(transcript.Withdrawn{ID: messageID})
	return err
}

// Stop ends one message, running or queued, and leaves the others alone; with no
// message named, it is Interrupt. A message that has ended is no error.
func (h *Host) Stop(ctx context.Context, id string, stop wire.Stop) error {
	return h.route(ctx, id, func(s *Session) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		cause := context.Canceled
		if stop.Failure != "" {
			cause = errors.New(stop.Failure)
		}
		switch {
		case stop.MessageID == "":
			s.interrupt(cause)
		case s.work != nil && s.work.messageID == stop.MessageID:
			s.work.cancel(cause)
		default:
			if err := s.withdraw(stop.MessageID); !wire.Is(err, wire.NotFound) {
				return err
			}
		}
		return nil
	}, func(owner wire.Client) error {
		return owner.Call(ctx, http.MethodPost, "/peer/sessions/"+id+"/stop", stop, nil)
	})
}

// Compact replaces the model's window with a summary. Messages queue meanwhile.
func (s *Session) Compact(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.work != nil {
		return wire.Errorf(wire.Conflict, "the agent is working: compact when it has finished")
	}
	ctx, agent, err := s.begin(ctx, "")
	if err != nil {
		return err
	}
	defer s.end()
	s.mu.Unlock()
	defer s.mu.Lock()
	return agent.Compact(ctx, s.journal)
}
