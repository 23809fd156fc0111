package host

import (
	"context"
	"sync"
	"time"

	"agent/internal/policy"
	"agent/internal/session"
	"agent/internal/transcript"
)

func init() { handle((*openSession).setMode) }

// settleTime is how long a mode must stay chosen before a call is judged by it. The
// user steps through the modes with one key, and passes through modes that they do not want.
const settleTime = 2 * time.Second

// modeState is a session's mode. It has a lock of its own, since the terminal reads it for each frame.
type modeState struct {
	load sync.Once
	// saved is what the journal says. The session's mutex guards it.
	saved policy.Mode

	mu sync.Mutex
	// current is what the user has chosen.
	current   policy.Mode
	settlesAt time.Time
}

// settle makes the mode count at once. A user who sends a message or answers an approval has finished choosing.
func (m *modeState) settle() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.settlesAt = time.Time{}
}

// lockMode returns the session's mode, read from the journal if need be. The caller must unlock it.
func (s *openSession) lockMode() *modeState {
	m := &s.mode
	m.load.Do(func() {
		if s.role.hasSetting {
			m.current, m.saved = s.startingMode()
		}
	})
	m.mu.Lock()
	return m
}

// currentMode is the mode that the user has chosen, whether or not it has settled.
func (s *openSession) currentMode() policy.Mode {
	m := s.lockMode()
	defer m.mu.Unlock()
	return m.current
}

func (s *openSession) setMode(_ context.Context, command session.SetMode) error {
	if !s.role.hasSetting {
		return nil
	}
	if command.Mode == session.Auto {
		if err := s.workspace.Sandboxes.CheckAuto(); err != nil {
			return session.Errorf(session.Conflict, "%w", err)
		}
	}
	if command.Remember {
		if err := s.workspace.Modes.remember(command.Mode); err != nil {
			return err
		}
	}
	m := s.lockMode()
	m.current, m.settlesAt = policy.ParseMode(string(command.Mode)), time.Now().Add(settleTime)
	m.mu.Unlock()
	if command.Final {
		m.settle()
	}
	s.live.announce()

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.approval != nil {
		s.approval.noteModeChange()
	}
	if s.claims == 0 && s.work == nil {
		return s.saveMode() // the session is about to close, and then only its journal has the mode
	}
	if s.info().LastSeq > 0 { // a record would keep an empty session from being deleted
		_ = s.saveMode() // the mode holds all the same, and the next message reports the error
	}
	return nil
}

// settledMode waits until the user has stopped changing the mode, and returns it.
func (s *openSession) settledMode(ctx context.Context) policy.Mode {
	const poll = 50 * time.Millisecond
	for {
		m := s.lockMode()
		mode, wait := m.current, time.Until(m.settlesAt)
		m.mu.Unlock()
		if wait <= 0 {
			return mode
		}
		if sleep(ctx, min(wait, poll)) != nil {
			return policy.Planning
		}
	}
}

// saveMode records the mode, unless the journal has it. It is called with s.mu held.
func (s *openSession) saveMode() error {
	mode := s.currentMode()
	if mode == s.mode.saved {
		return nil
	}
	err := s.recordChoice(transcript.Setting{Mode: mode.String()})
	if err == nil {
		s.mode.saved = mode
	}
	return err
}

// saveModeUnlessEmpty is saveMode for a session that is being left. It skips an empty session, which is about to be deleted.
func (s *openSession) saveModeUnlessEmpty() error {
	if info := s.info(); info.LastSeq == 0 && info.Title == "" && s.journal.Draft() == "" && len(s.journal.Attached()) == 0 {
		return nil
	}
	return s.saveMode()
}
