package host

import (
	"cmp"
	"context"
	"errors"

	"agent/internal/crash"
	"agent/internal/harness"
	"agent/internal/httpapi"
	"agent/internal/policy"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

func init() { handle((*openSession).stop) }

// work is the one thing that a session is doing: a run or a compaction.
type work struct {
	messageID string
	cancel    context.CancelCauseFunc
}

// beginWork makes the session busy, and returns what to do the work with. Like
// endWork, startRun and interrupt, it is called with s.mu held.
func (s *openSession) beginWork(ctx context.Context, messageID string) (context.Context, *harness.Agent, error) {
	agent, err := s.role.agent()
	if err == nil {
		err = agent.CheckBudget()
	}
	if err != nil {
		return nil, nil, session.Errorf(session.BadRequest, "%w", err)
	}
	if err := s.checkRunnable(); err != nil {
		return nil, nil, err
	}
	// If the session has no owner yet, nobody has opened it, so the message came through the companion.
	if err := s.own(session.Companion); err != nil {
		return nil, nil, err
	}
	harness.Recover(s.tracker())
	ctx, cancel := context.WithCancelCause(ctx)
	s.work = &work{messageID, cancel}
	s.host.runs.Add(1)
	return ctx, agent, nil
}

// endWork undoes beginWork, and starts the next message that is ready.
func (s *openSession) endWork() {
	s.work.cancel(nil)
	s.work = nil
	if err := s.startNext(); err != nil {
		s.pauseQueue() // resuming the queue meets the error again, and reports it
	}
	_ = s.disown() // the records are safe, and opening the session again repairs the sidecar
	s.host.runs.Done()
}

// startRun commits a message as the beginning of a run, and returns that record's number.
func (s *openSession) startRun(msg transcript.User, commit committer, blobs ...store.Blob) (uint64, error) {
	ctx, agent, err := s.beginWork(context.Background(), msg.ID)
	if err != nil {
		return 0, err
	}
	turn := harness.Turn{
		Session: s.journal, Scope: s.role.scope, Terminal: s.inTerminal() && s.claims > 0,
		Ask: s.ask, Connectors: s.connectors, Params: s.params, Checkpoints: s.tracker().States,
		Mode:  func() policy.Mode { return s.settledMode(ctx) },
		Steer: func() error { return s.steer(ctx) },

		InTerminal: s.host.showsSetting() && s.role.hasSetting, PlansRefuseCommands: s.refusesCommandsInPlans(),
		ModeCanChange: (s.host.showsSetting() || s.host.options.Kind == session.Companion) && s.role.hasSetting,
		Deliveries:    httpapi.DeliveriesTo(s.host.Session(s.id())),
	}
	if msg.IsReview() { // A review changes nothing. A message that is sent meanwhile may want to, so it waits for its own run.
		turn.Mode, turn.ModeCanChange, turn.Steer = func() policy.Mode { return policy.Planning }, false, nil
	}
	if s.host.options.Attended {
		turn.Approve = s.approve
	}
	s.markPlanning(&msg)
	msg.Profile, err = s.profileToKeep(agent)
	if err == nil {
		err = s.saveMode()
	}
	if err == nil {
		turn.Start, err = commit(msg, blobs...)
	}
	if err != nil {
		s.pauseQueue()
		s.endWork()
		return 0, err
	}
	s.announceSetting(msg, agent)
	go func() {
		defer crash.Guard()
		err := agent.Run(ctx, turn)
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		changes := s.tracker().EndTurn(turn.Start.Seq, len(s.workspace.Jobs.List(s.id())) > 0)
		s.mu.Lock()
		defer s.mu.Unlock()
		result := agent.Conclude(s.journal, turn.Start.Seq, err, changes)
		if s.role.afterRun != nil {
			s.role.afterRun(result) // the session is still busy, so a visitor's replies go out in order
		}
		s.endWork()
	}()
	return turn.Start.Seq, nil
}

func (s *openSession) interrupt(cause error) {
	if s.work != nil {
		s.work.cancel(cause)
	}
	if s.role.pausesQueue {
		s.pauseQueue()
	}
}

func (s *openSession) stop(_ context.Context, command session.Stop) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	cause := context.Canceled
	if command.Failure != "" {
		cause = transcript.WithCode(cmp.Or(command.ErrorCode, transcript.InternalError), errors.New(command.Failure))
	}
	switch {
	case command.MessageID == "":
		s.interrupt(cause)
	case s.work != nil && s.work.messageID == command.MessageID:
		s.work.cancel(cause)
	default:
		if err := s.dequeue(command.MessageID); !session.Is(err, session.NotFound) {
			return err
		}
	}
	return nil
}
