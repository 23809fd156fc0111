package host

import (
	"context"
	"slices"
	"sync"
	"time"

	"agent/internal/policy"
	"agent/internal/transcript"
	"agent/store"
)

// settleTime is how long a mode must stay chosen before a call is judged by it. The
// user steps through the modes with one key, and passes some that they do not want.
const settleTime = 2 * time.Second

// modeState is a session's mode. It has a lock of its own, since each frame reads it.
type modeState struct {
	load sync.Once

	mu sync.Mutex
	// current is what the user has chosen, and saved what the journal says.
	current, saved policy.Mode
	settlesAt      time.Time
}

// settle ends the wait: a user who sends a message or answers an approval has finished choosing.
func (m *modeState) settle() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.settlesAt = time.Time{}
}

// lockMode returns the session's mode, read from the journal if need be. The caller must unlock it.
func (s *Session) lockMode() *modeState {
	m := &s.mode
	m.load.Do(func() {
		if s.isOutside() {
			return
		}
		// Only the terminal shows the mode and can change it, so elsewhere a mode may narrow but not widen.
		if mode := recordedMode(s.journal); mode == policy.Planning || s.host.options.Kind == Terminal {
			m.current, m.saved = mode, mode
		}
	})
	m.mu.Lock()
	return m
}

// recordedMode is the last mode that was chosen. If that cannot be read, it is the narrowest.
func recordedMode(journal *store.Session) policy.Mode {
	settings, err := store.All[transcript.Setting](journal)
	if err != nil {
		return policy.Planning
	}
	for _, e := range slices.Backward(settings) {
		if name := e.Body.(transcript.Setting).Mode; name != "" {
			return policy.ParseMode(name)
		}
	}
	// Earlier versions noted plan mode only on each message.
	if last, _, err := store.Last[transcript.User](journal); err != nil || last.Planning {
		return policy.Planning
	}
	return policy.Asking
}

// Mode is the session's mode, which stays with it from one process to the next.
func (s *Session) Mode() policy.Mode {
	m := s.lockMode()
	defer m.mu.Unlock()
	return m.current
}

// SetMode takes effect at the next call, in a run too. A visitor's session always asks.
func (s *Session) SetMode(mode policy.Mode) {
	if s.isOutside() {
		return
	}
	m := s.lockMode()
	m.current, m.settlesAt = mode, time.Now().Add(settleTime)
	m.mu.Unlock()

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Info().LastSeq > 0 { // a record would keep an empty session from being deleted
		_ = s.saveMode() // the mode holds all the same, and the next message reports the error
	}
}

// settledMode waits until the user has stopped changing the mode, and returns it.
func (s *Session) settledMode(ctx context.Context) policy.Mode {
	const poll = 50 * time.Millisecond
	for {
		m := s.lockMode()
		mode, wait := m.current, time.Until(m.settlesAt)
		m.mu.Unlock()
		if wait <= 0 {
			return mode
		}
		if pause(ctx, min(wait, poll)) != nil {
			return policy.Planning
		}
	}
}

// saveMode records the mode, unless the journal has it. It is called with s.mu held.
func (s *Session) saveMode() error {
	m := s.lockMode()
	mode, saved := m.current, m.saved
	m.mu.Unlock()
	if mode == saved {
		return nil
	}
	if _, err := s.journal.Append(transcript.Setting{Mode: mode.String()}); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.saved = mode
	return nil
}

// saveModeOfKeptSession is saveMode for a session that is being left, unless that deletes it.
func (s *Session) saveModeOfKeptSession() error {
	if info := s.Info(); info.LastSeq == 0 && info.Title == "" && s.Draft() == "" && len(s.journal.Attached()) == 0 {
		return nil
	}
	return s.saveMode()
}
