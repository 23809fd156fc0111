package host

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"agent/internal/harness"
	"agent/internal/session"
	"agent/internal/wire"
	"agent/store"
)

// lockTimeout is how long a session's lock may be held by a brief reader, or by an
// owner that is starting or stopping, before that is reported as an error.
const lockTimeout = 5 * time.Second

var errClosing = session.Errorf(session.Busy, "agent is shutting down")

// route calls local with the session open in this process. If another process owns the
// session, it calls remote with a client of that process instead, or returns an
// *OwnedError if remote is nil. remote must be safe to repeat.
func (h *Host) route(ctx context.Context, id string, local func(*openSession) error, remote func(wire.Client) error) error {
	deadline, extended := time.Now().Add(lockTimeout), false
	for {
		s, err := h.acquire(id)
		if err == nil {
			err = local(s)
			return errors.Join(err, h.release(s))
		}
		if !errors.Is(err, store.ErrLocked) {
			return err
		}

		timeoutErr := session.Errorf(session.Busy, "session %s is held by another process, which does not answer", id)
		if info, _ := h.store().Info(id); info.Owner != nil {
			owned, owner := ownedError(id, info.Owner), wire.Client(info.Owner.Socket)
			timeoutErr = session.Errorf(session.Busy, "%v, which does not answer", owned)
			if owner.Answers(ctx, lockTimeout) {
				if remote == nil {
					return owned
				}
				switch err := remote(owner); {
				case session.Is(err, session.Busy):
					timeoutErr = session.Errorf(session.Busy, "%v: try again when it has finished", owned)
				case !errors.Is(err, wire.ErrUnreachable):
					return err
				case !extended: // the owner may have left near the end of a long call
					deadline, extended = time.Now().Add(lockTimeout), true
				}
			}
		}
		if time.Now().After(deadline) {
			return timeoutErr
		}
		if err := sleep(ctx, 10*time.Millisecond+rand.N(20*time.Millisecond)); err != nil {
			return err
		}
	}
}

func ownedError(id string, owner *store.Owner) error {
	return &session.OwnedError{ID: id, Owner: session.Kind(owner.Kind), PID: owner.PID}
}

// acquire opens the session and takes a reference to it. The caller must call release.
func (h *Host) acquire(id string) (*openSession, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, errClosing
	}
	s := h.sessions[id]
	if s == nil {
		workspace := h.workspaceOf(id)
		journal, err := workspace.Store.Open(id)
		if err != nil {
			return nil, err
		}
		s = &openSession{host: h, workspace: workspace, journal: journal}
		harness.Recover(s.tracker()) // this process holds the lock, so an unfinished run is a dead one
		s.role = roleOf(s)
		h.sessions[id] = s
	}
	s.references++
	return s, nil
}

// retain takes one more reference to a session that is open.
func (h *Host) retain(s *openSession) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s.references++
}

// release drops a reference, and closes the session when none is left.
func (h *Host) release(s *openSession) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	s.references--
	if s.references > 0 {
		return nil
	}
	if h.sessions[s.id()] == s { // a caller may still use s after the same session has been opened again
		delete(h.sessions, s.id())
	}
	return s.journal.Close()
}
