package store

import (
	"errors"
	"os"

	"agent/internal/filelock"
)

// reservationExt marks the file that is locked while a session passes from one process to another.
const reservationExt = ".reserved"

// Reserve keeps the session for a process that will call OpenReserved. Once the session is closed, Open fails with
// ErrLocked until release is called or this process ends. So nobody can take its open run for one that has crashed.
func (s *Session) Reserve() (release func(), err error) {
	path := sibling(s.db.path, reservationExt)
	unlock, err := filelock.Try(path, filelock.Exclusive)
	if err != nil {
		return nil, err
	}
	return func() {
		unlock()
		_ = os.Remove(path) // The next Open tries again.
	}, nil
}

// OpenReserved is Open for a session that has been reserved.
func (st *Store) OpenReserved(id string) (*Session, error) {
	s, err := st.openByID(id)
	if err == nil && !s.isReserved() {
		return nil, errors.Join(errors.New("the session has not been handed over"), s.Close())
	}
	return s, err
}

// isReserved also removes a reservation whose process has died.
func (s *Session) isReserved() bool {
	path := sibling(s.db.path, reservationExt)
	if !exists(path) {
		return false
	}
	unlock, err := filelock.Try(path, filelock.Shared)
	if err == nil {
		unlock()
		_ = os.Remove(path) // It does no harm if it stays.
	}
	return errors.Is(err, filelock.ErrHeld)
}
