package host

import (
	"context"
	"sync"
	"time"

	"agent/internal/session"
)

func init() { handleCall((*openSession).readLiveState) }

// liveState tells screens of the changes that need not leave a record. It has a
// lock of its own, since the terminal reads it for each frame.
type liveState struct {
	mu              sync.Mutex
	compactingSince time.Time
	// changed is nil until someone waits for it.
	changed chan struct{}
}

// nextChange returns a channel that the next call of announce closes.
func (l *liveState) nextChange() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.changed == nil {
		l.changed = make(chan struct{})
	}
	return l.changed
}

func (l *liveState) announce() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

func (l *liveState) compacting() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.compactingSince
}

// setCompacting takes the time at which a compaction began, or zero when it has ended.
func (l *liveState) setCompacting(since time.Time) {
	l.mu.Lock()
	l.compactingSince = since
	l.mu.Unlock()
	l.announce()
}

func (s *openSession) readLiveState(context.Context, session.ReadLiveState) (session.LiveState, error) {
	return session.LiveState{Mode: session.Mode(s.currentMode().String()), CompactingSince: s.live.compacting()}, nil
}
