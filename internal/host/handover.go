package host

import (
	"context"
	"errors"
	"time"

	"agent/internal/harness"
	"agent/internal/policy"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

// A terminal that quits can hand its runs over to a headless process. The terminal calls Suspend and then
// HandOver, and the other process calls TakeOver for each run. A run is suspended only between two rounds,
// when the journal holds all of its state, so no call is repeated or lost.

// SuspendedRun is what another process needs, besides the journal, to go on with a run.
type SuspendedRun struct {
	SessionID string
	Mode      policy.Mode
	// Running is the setting of the run. Chosen is what the user chose in the terminal, and applies to the queue.
	Running, Chosen transcript.Setting
	// Ready are the queued messages that are not paused.
	Ready []string
}

// suspension is the state of a run that waits to be handed over.
type suspension struct {
	setting transcript.Setting
	// handedOver is closed once the run is no longer this process's.
	handedOver chan struct{}
}

// leaving returns a context that ends when the session's user has left. It never ends for a visitor's session.
func (s *openSession) leaving() context.Context {
	if !s.role.hasSetting {
		return context.Background()
	}
	return s.host.leaving
}

// awaitHandOver holds a suspended run until it is handed over, or else interrupted.
func (s *openSession) awaitHandOver(ctx context.Context, agent *harness.Agent) (handedOver bool) {
	suspended := &suspension{describeAgent(agent).Setting, make(chan struct{})}
	s.mu.Lock()
	s.work.suspended = suspended
	s.mu.Unlock()
	select {
	case <-suspended.handedOver:
	case <-ctx.Done():
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.work == nil {
		return true
	}
	s.work.suspended = nil
	return false
}

// Suspend makes the user's runs stop before their next request to the model, and waits until each has stopped or
// ended. Calls go on to their end meanwhile, but from now on whatever would ask the user is blocked.
func (h *Host) Suspend(ctx context.Context) error {
	h.leave()
	for _, s := range h.openSessions() {
		s.announceLeaving()
	}
	for h.hasActiveWork() {
		if err := sleep(ctx, 10*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}

// announceLeaving names a running session's owner as headless, so that other processes wait for it and offer no fork.
func (s *openSession) announceLeaving() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if owner := s.info().Owner; owner != nil && s.work != nil && s.role.hasSetting {
		_ = s.journal.SetOwner(&store.Owner{PID: owner.PID, Kind: string(session.Headless), Socket: owner.Socket}) // On a full disk they offer a fork.
	}
}

func (h *Host) hasActiveWork() bool {
	for _, s := range h.openSessions() {
		s.mu.Lock()
		active := s.role.hasSetting && s.work != nil && s.work.suspended == nil
		s.mu.Unlock()
		if active {
			return true
		}
	}
	return false
}

// HandOver closes the sessions whose runs are suspended, and calls start, which must return only once another
// process has taken them over. Until then no third process can open them. start is not called if there is no such run.
// If it fails, the runs end as they would after a crash.
func (h *Host) HandOver(start func([]SuspendedRun) error) (errs error) {
	var runs []SuspendedRun
	for _, s := range h.openSessions() {
		run, release, err := s.giveUpRun()
		errs = errors.Join(errs, err)
		if release != nil {
			defer release()
			runs = append(runs, run)
		}
	}
	if len(runs) > 0 {
		errs = errors.Join(errs, start(runs))
	}
	return errs
}

// giveUpRun reserves and closes the session. release is nil if the session stays open, as it does if it has no suspended run.
func (s *openSession) giveUpRun() (run SuspendedRun, release func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.work == nil || s.work.suspended == nil {
		return run, nil, nil
	}
	own, settingErr := s.sessionSetting()
	ready, _, queueErr := s.readQueue()
	if err := errors.Join(settingErr, queueErr, s.saveMode()); err != nil {
		return run, nil, err
	}
	release, err = s.journal.Reserve()
	if err != nil {
		return run, nil, err
	}
	run = SuspendedRun{SessionID: s.id(), Mode: s.currentMode(), Running: s.work.suspended.setting, Chosen: own.recent, Ready: ready}
	close(s.work.suspended.handedOver)
	s.work.cancel(nil)
	s.work, s.closing = nil, true
	s.journal.StartReply("") // The next owner asks for the unfinished reply again.

	s.host.mu.Lock()
	defer s.host.mu.Unlock()
	delete(s.host.sessions, s.id())
	s.host.runs.Done()
	return run, release, s.journal.Close()
}

// TakeOver goes on with a run that another process has handed over, and then with the session's queue.
func (h *Host) TakeOver(ctx context.Context, run SuspendedRun) error {
	s, err := h.acquireReserved(ctx, run)
	if err != nil {
		return err
	}
	s.mu.Lock()
	err = s.resumeRun(run)
	s.mu.Unlock()
	return errors.Join(err, h.release(s))
}

// acquireReserved is acquire for a session whose open run is not a dead one.
func (h *Host) acquireReserved(ctx context.Context, run SuspendedRun) (*openSession, error) {
	workspace, deadline := h.workspaceOf(run.SessionID), time.Now().Add(lockTimeout)
	journal, err := workspace.Store.OpenReserved(run.SessionID)
	for errors.Is(err, store.ErrLocked) && time.Now().Before(deadline) && sleep(ctx, time.Millisecond) == nil {
		journal, err = workspace.Store.OpenReserved(run.SessionID) // Other processes hold it for a moment, to find it reserved.
	}
	if err != nil {
		return nil, err
	}
	s := &openSession{host: h, workspace: workspace, journal: journal, references: 1, inherited: &run}
	s.role = roleOf(s)
	s.mode.load.Do(func() { s.mode.current, s.mode.saved = run.Mode, run.Mode })
	h.mu.Lock()
	defer h.mu.Unlock()
	h.sessions[s.id()] = s
	return s, nil
}

// resumeRun is startRun for the run that the journal has open. It is called with s.mu held.
func (s *openSession) resumeRun(run SuspendedRun) error {
	msg, seq, err := store.Last[transcript.User](s.journal)
	if err != nil {
		return err
	}
	agent, err := s.agentWith(run.Running)
	if err != nil {
		return err
	}
	if _, _, err := s.readQueue(); err != nil { // This starts the fold of the pauses.
		return err
	}
	s.pauses.set(run.Ready, false)
	s.maySteer = true
	if _, err := s.journal.Append(transcript.Notice{Text: "The terminal has quit. This run goes on headless, and whatever would ask is blocked."}); err != nil {
		return err
	}
	ctx, err := s.occupy(context.Background(), session.Headless, msg.ID)
	if err != nil {
		return err
	}
	turn := s.newTurn(ctx, msg)
	turn.Start, turn.Resumed = transcript.Event{Seq: seq, Body: msg}, true
	go s.run(ctx, agent, turn)
	return nil
}

// AwaitRuns returns once no session has a run, or ctx has ended.
func (h *Host) AwaitRuns(ctx context.Context) error {
	for h.hasActiveWork() {
		if err := sleep(ctx, idlePoll); err != nil {
			return err
		}
	}
	return nil
}
