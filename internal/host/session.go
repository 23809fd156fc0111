package host

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

// Session is a session that this process has open. Its methods may be called
// from any goroutine.
type Session struct {
	host    *Host
	journal *store.Session
	uses    int // guarded by host.mu
	mode    modeState

	// mu makes admitting, starting and ending a run single steps. It is taken before host.mu.
	mu       sync.Mutex
	claims   int
	work     *work
	ready    map[string]bool // the queued messages that are not paused
	maySteer bool            // one of them may want to join the run
	approval *approval
	question *openQuestion
	// params came with a visitor's last message, and are never recorded.
	params  map[string]string
	closing bool
}

// ID is the session's ID.
func (s *Session) ID() string { return s.journal.ID() }

// Info describes the session.
func (s *Session) Info() store.Info { return s.journal.Info() }

// Draft returns the text that the user has typed and not sent.
func (s *Session) Draft() string { return s.journal.Draft() }

// Folds returns the offsets between which the draft was folded.
func (s *Session) Folds() [][2]int { return s.journal.Folds() }

// SaveDraft replaces the draft and its folds, and does not wait for the disk.
func (s *Session) SaveDraft(text string, folds ...[2]int) { s.journal.SaveDraft(text, folds...) }

// Follow is Host.Follow for this session.
func (s *Session) Follow(ctx context.Context, after uint64, each func(transcript.Event) error) error {
	return s.host.Follow(ctx, s.ID(), after, each)
}

// Release gives up the claim that Claim or Create made. Work in progress goes on,
// and keeps the lock until it ends.
func (s *Session) Release() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.claims == 0 {
		return nil
	}
	s.claims--
	if owner := s.Info().Owner; s.claims == 0 && s.work != nil && InTerminal(s.Info()) {
		// Scripts and the page must not take it for the session on the screen.
		_ = s.journal.SetOwner(&store.Owner{PID: owner.PID, Kind: string(Background), Socket: owner.Socket})
	}
	return errors.Join(s.saveModeOfKeptSession(), s.disown())
}

// Unseen is a session that this process runs and does not show.
type Unseen struct {
	ID, Title string
	// Waiting says that it has an approval or a question open.
	Waiting bool
}

// Unseen lists the sessions that are at work with no claim on them, which Close would interrupt.
func (h *Host) Unseen() (unseen []Unseen) {
	h.mu.Lock()
	open := slices.Collect(maps.Values(h.sessions))
	h.mu.Unlock()
	for _, s := range open {
		s.mu.Lock()
		if s.claims == 0 && s.work != nil {
			unseen = append(unseen, Unseen{s.ID(), s.Info().Title, s.approval != nil || s.question != nil})
		}
		s.mu.Unlock()
	}
	slices.SortFunc(unseen, func(a, b Unseen) int { return strings.Compare(a.ID, b.ID) })
	return unseen
}

func (s *Session) claim() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.runnable(); err != nil {
		return err
	}
	if s.host.options.Kind == Terminal && !s.Info().Provisional {
		// On a full disk the session still opens. A damaged or unknown record is reported
		// here, since a terminal may never read as far back as that.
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

// runnable says why this host may not run the session, if it may not.
func (s *Session) runnable() error {
	info := s.Info()
	switch {
	case s.closing:
		return errClosing
	case info.Trashed:
		return inTrash(info.ID)
	case info.Workspace != s.host.options.Store.Workspace():
		if _, err := os.Stat(info.Workspace); err != nil {
			return wire.Errorf(wire.Conflict, "session %s belongs to the workspace %s, which is gone: "+
				"bring it here with `agent sessions adopt %[1]s`", info.ID, info.Workspace)
		}
		return wire.Errorf(wire.Conflict, "session %s belongs to the workspace %s: run agent there, use -C, or bring it here with `agent sessions adopt %[1]s`", info.ID, info.Workspace)
	}
	return nil
}

func inTrash(id string) error {
	return wire.Errorf(wire.NotFound, "session %s is in the trash: `agent sessions restore %[1]s` brings it back", id)
}

// own keeps the session open, and reachable through this process, until disown.
// Each claim and each piece of work has one such hold. A terminal that claims a
// session which a browser set running becomes its owner in name too.
func (s *Session) own(kind Kind) error {
	if now := s.Info().Owner; now == nil || kind == Terminal && Kind(now.Kind) != Terminal {
		owner, err := s.host.owner(kind)
		if err != nil {
			return err
		}
		_ = s.journal.SetOwner(owner) // on a full disk others cannot find us, but the user can still read
	}
	s.host.keep(s)
	return nil
}

func (s *Session) disown() error {
	var err error
	if s.claims == 0 && s.work == nil {
		err = s.journal.SetOwner(nil)
	}
	return errors.Join(err, s.host.let(s))
}

func (s *Session) shutDown() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closing = true
	_ = s.saveModeOfKeptSession() // on a full disk, closing the journal reports that
	s.interrupt(context.Canceled)
}
