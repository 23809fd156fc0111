package host

import (
	"cmp"
	"context"
	"errors"
	"net/http"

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

// begin makes the session busy, and returns what to do the work with. Like end,
// start and interrupt, it is called with s.mu held.
func (s *Session) begin(ctx context.Context, messageID string) (context.Context, *harness.Agent, error) {
	agent, err := s.Agent()
	if err != nil {
		return nil, nil, wire.Errorf(wire.BadRequest, "%w", err)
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
	turn := harness.Turn{Session: s.journal, Terminal: s.host.options.Kind == Terminal && s.claims > 0}
	turn.Mode = func() policy.Mode { return s.settledMode(ctx) }
	turn.Steer = func() error { return s.steer(ctx) }
	msg.Planning = s.Mode() == policy.Planning
	turn.Ask, turn.Connectors, turn.Params = s.ask, s.connectors, s.params
	if s.host.options.Attended {
		turn.Approve = s.approve
	}
	if msg.Profile, err = s.profileToKeep(agent); err == nil {
		err = s.saveMode()
	}
	if err == nil {
		turn.Start, err = commit(msg, blobs...)
	}
	if err != nil {
		clear(s.ready)
		s.end()
		return 0, err
	}
	s.announceSetting(msg, agent)
	go func() {
		defer crash.Guard()
		err := agent.Run(ctx, turn)
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if result := harness.Conclude(s.journal, turn.Start.Seq, err); s.isOutside() {
			s.answerVisitor(result) // the session stays busy, so replies go out in order
		}
		s.end()
	}()
	return turn.Start.Seq, nil
}

func (s *Session) interrupt(cause error) {
	if !s.isOutside() { // a visitor cannot resume a queue
		clear(s.ready)
	}
	if s.work != nil {
		s.work.cancel(cause)
	}
}

// Interrupt stops the run and, unless it is a visitor's, pauses the queue. The partial reply is kept.
func (s *Session) Interrupt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interrupt(context.Canceled)
}

// Stop ends one message, running or queued, and leaves the others alone; with no
// message named, it is Interrupt. A message that has ended is no error.
func (h *Host) Stop(ctx context.Context, id string, stop wire.Stop) error {
	return h.route(ctx, id, func(s *Session) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		cause := context.Canceled
		if stop.Failure != "" {
			cause = transcript.WithCode(cmp.Or(stop.ErrorCode, transcript.InternalError), errors.New(stop.Failure))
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
