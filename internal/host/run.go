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
	// suspended is set while the run waits to be handed over.
	suspended *suspension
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
	ctx, err = s.occupy(ctx, session.Companion, messageID)
	if err != nil {
		return nil, nil, err
	}
	harness.Recover(s.tracker())
	return ctx, agent, nil
}

// occupy makes the session busy, and returns the work's context. kind is used if the session has no owner yet.
func (s *openSession) occupy(ctx context.Context, kind session.Kind, messageID string) (context.Context, error) {
	if err := s.own(kind); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	s.work = &work{messageID: messageID, cancel: cancel}
	s.host.runs.Add(1)
	return ctx, nil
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
	turn := s.newTurn(ctx, msg)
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
	go s.run(ctx, agent, turn)
	return turn.Start.Seq, nil
}

// newTurn returns the Turn for a message, which lacks only its Start.
func (s *openSession) newTurn(ctx context.Context, msg transcript.User) harness.Turn {
	turn := harness.Turn{
		Session: s.journal, Scope: s.role.scope, Terminal: s.inTerminal() && s.claims > 0,
		Ask: s.ask, Connectors: s.connectors, Params: s.params, Checkpoints: s.tracker().States,
		Mode:    func() policy.Mode { return s.settledMode(ctx) },
		Steer:   func() error { return s.steer(ctx) },
		Leaving: s.leaving(),

		InTerminal: (s.host.showsSetting() || s.inherited != nil) && s.role.hasSetting, PlansRefuseCommands: s.refusesCommandsInPlans(),
		ModeCanChange: (s.host.showsSetting() || s.host.options.Kind == session.Companion) && s.role.hasSetting,
		Deliveries:    httpapi.DeliveriesTo(s.host.Session(s.id())),
	}
	if msg.IsReview() { // A review changes nothing. A message that is sent meanwhile may want to, so it waits for its own run.
		turn.Mode, turn.ModeCanChange, turn.Steer = func() policy.Mode { return policy.Planning }, false, nil
	}
	if s.host.options.Attended {
		turn.Approve = s.approve
	}
	return turn
}

// run carries out a turn, and ends the session's work.
func (s *openSession) run(ctx context.Context, agent *harness.Agent, turn harness.Turn) {
	defer crash.Guard()
	err := agent.Run(ctx, turn)
	if errors.Is(err, harness.ErrSuspended) && s.awaitHandOver(ctx, agent) {
		return
	}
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
