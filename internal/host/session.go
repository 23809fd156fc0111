package host

import (
	"context"
	"errors"
	"os"
	"sync"

	"agent/internal/session"
	"agent/store"
)

// openSession is a session whose lock this process holds.
type openSession struct {
	host       *Host
	workspace  *Workspace
	journal    *store.Session
	role       role
	references int // guarded by host.mu
	mode       modeState
	live       liveState
	// choosing keeps readers out between the commit of a choice and its entry in host.chosen. It is taken after mu, and before host.mu.
	choosing sync.Mutex

	// mu makes accepting a message, starting a run and ending one single steps. It is taken before host.mu.
	mu sync.Mutex
	// claims counts the calls of Host.Open that have not been released.
	claims   int
	work     *work
	pauses   pauses
	maySteer bool // a queued message may want to join the run
	approval *openApproval
	question *openQuestion
	// params came with a visitor's last message, and are never recorded.
	params map[string]string
	// inherited is set if a terminal has handed the session over to this process.
	inherited *SuspendedRun
	closing   bool
}

func (s *openSession) id() string       { return s.journal.ID() }
func (s *openSession) info() store.Info { return s.journal.Info() }

// inTerminal reports whether this process is a TUI.
func (s *openSession) inTerminal() bool { return s.host.options.Kind == session.Terminal }

// showsSetting reports whether this process is a TUI or an editor's agent. Its user watches the run, and sees the mode and the profile.
func (h *Host) showsSetting() bool {
	return h.options.Kind == session.Terminal || h.options.Kind == session.Editor
}

func ownerIsTerminal(info store.Info) bool {
	return info.Owner != nil && session.Kind(info.Owner.Kind) == session.Terminal
}

// claim makes this process the session's owner until unclaim.
func (s *openSession) claim() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.checkRunnable(); err != nil {
		return err
	}
	if s.host.showsSetting() && !s.info().Provisional {
		// On a full disk the session still opens. A damaged or unknown record is reported
		// here, since a terminal may never read as far back as that record.
		if err := s.journal.Describe((*store.Info).Touch); store.ProblemOf(err) != (store.Problem{}) {
			return errors.Unwrap(err)
		}
	}
	if err := s.own(s.host.options.Kind); err != nil {
		return err
	}
	s.claims++
	return nil
}

// unclaim ends a claim. Work in progress goes on, and keeps the lock until it ends.
func (s *openSession) unclaim() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.claims == 0 {
		return nil
	}
	s.claims--
	if info := s.info(); s.claims == 0 && s.work != nil && ownerIsTerminal(info) {
		// Scripts and the page must not mistake this session for the one on the screen.
		_ = s.journal.SetOwner(&store.Owner{PID: info.Owner.PID, Kind: string(session.BackgroundTerminal), Socket: info.Owner.Socket})
	}
	return errors.Join(s.saveModeUnlessEmpty(), s.disown())
}

// checkWritable says why nothing may be added to the session, if nothing may.
func (s *openSession) checkWritable() error {
	switch {
	case s.closing:
		return errClosing
	case s.info().Trashed:
		return inTrash(s.id())
	}
	return nil
}

// checkRunnable says why this host may not run the session, if it may not. It brings back a worktree that is gone.
func (s *openSession) checkRunnable() error {
	info := s.info()
	if err := s.checkWritable(); err != nil {
		return err
	}
	if info.Workspace == s.workspace.Store.Workspace() {
		return s.restoreWorktree()
	}
	if _, err := s.host.worktreeAt(info.Workspace); err != nil {
		return err
	}
	if _, err := os.Stat(info.Workspace); err != nil {
		return session.Errorf(session.Conflict, "session %s belongs to the workspace %s, which is gone: "+
			"bring it here with `agent sessions adopt %[1]s`", info.ID, info.Workspace)
	}
	return session.Errorf(session.Conflict, "session %s belongs to the workspace %s: "+
		"run agent there, use -C, or bring it here with `agent sessions adopt %[1]s`", info.ID, info.Workspace)
}

func inTrash(id string) error {
	return session.Errorf(session.NotFound, "session %s is in the trash: `agent sessions restore %[1]s` brings it back", id)
}

// own keeps the session open until disown, and names this process as its owner so that others
// can reach it. Each claim and each piece of work calls own once. If a terminal claims a session
// that it was already running for a browser, the owner's kind changes to Terminal.
func (s *openSession) own(kind session.Kind) error {
	if info := s.info(); info.Owner == nil || kind == session.Terminal && !ownerIsTerminal(info) {
		owner := &store.Owner{PID: os.Getpid(), Kind: string(kind)}
		if listen := s.host.options.Socket; listen != nil {
			socket, err := listen()
			if err != nil {
				return err
			}
			owner.Socket = socket
		}
		_ = s.journal.SetOwner(owner) // on a full disk others cannot find the owner, but the user can still read
	}
	s.host.retain(s)
	return nil
}

func (s *openSession) disown() error {
	var err error
	if s.claims == 0 && s.work == nil {
		err = s.journal.SetOwner(nil)
	}
	return errors.Join(err, s.host.release(s))
}

func (s *openSession) shutDown() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closing = true
	_ = s.saveModeUnlessEmpty() // closing the journal reports a full disk
	s.interrupt(context.Canceled)
}
