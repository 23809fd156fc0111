package command

import (
	"context"
	"sync"
	"time"

	"agent/internal/crash"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/tui/sheet"
	"agent/tui/styled"
)

const (
	// statePoll is how often an open list of sessions is read again. Other processes send it no events.
	statePoll = time.Second
	// stateTimeout keeps an owner that is suspended from holding up the list.
	stateTimeout = 500 * time.Millisecond
	// recentSessions is how many of the sessions that have no owner are opened, to see how their last run ended.
	recentSessions = 30
)

// sessionState is what a session is doing, or else how its last run ended.
type sessionState struct {
	working, waiting bool
	ended            transcript.Status
	// head is the session's last record, if it had no owner. The state then holds until that changes.
	head uint64
}

// label returns the state's part of a row, which is empty for a session that has had no run.
func (s sessionState) label() styled.Line {
	switch {
	case s.waiting:
		return styled.New("waiting for you · ", styled.Yellow)
	case s.working:
		return styled.New("working · ", styled.Cyan)
	case s.ended == transcript.Completed:
		return styled.New("done · ", styled.Green)
	case s.ended == transcript.Failed:
		return styled.New("failed · ", styled.Red)
	case s.ended != "":
		return styled.New(string(s.ended)+" · ", styled.Yellow)
	}
	return nil
}

// readStates returns the states of the sessions that have an owner and of the latest others, by ID.
// It does not open a session again whose state in known still holds.
func readStates(ctx context.Context, host session.Host, infos []session.Info, known map[string]sessionState) map[string]sessionState {
	ctx, cancel := context.WithTimeout(ctx, stateTimeout)
	defer cancel()
	found := make([]sessionState, len(infos))
	var queries sync.WaitGroup
	for i, info := range infos {
		switch old := known[info.ID]; {
		case info.Owner == "" && old.head == info.LastSeq:
			found[i] = old
		case !info.Trashed && info.Damage+info.Newer == "" && (info.Owner != "" || i < recentSessions):
			queries.Go(func() {
				defer crash.Guard()
				found[i] = readState(ctx, host.Session(info.ID), info)
			})
		}
	}
	queries.Wait()
	states := map[string]sessionState{}
	for i, info := range infos {
		states[info.ID] = found[i]
	}
	return states
}

// readState returns the zero state if the session cannot be read. Opening it reports why.
func readState(ctx context.Context, s session.Session, info session.Info) sessionState {
	var state sessionState
	if info.Owner == "" {
		state.head = info.LastSeq
	} else if span, err := session.Call(ctx, s, session.ReadSpan{Before: session.End, Entries: 1}); err != nil {
		return sessionState{}
	} else if span.Running {
		fold := span.Fold()
		return sessionState{working: true, waiting: fold.Approval != nil || fold.Question != nil}
	}
	activity, err := session.Call(ctx, s, session.ReadActivity{})
	if err != nil {
		return sessionState{}
	}
	state.ended = activity.Ended
	return state
}

// keepCurrent reads the sessions and their states again and again, for as long as the picker is open.
func (l *sessionList) keepCurrent(p *sheet.Picker) {
	known, version := l.states, l.version
	l.Scope.Async(func(ctx context.Context) func() {
		select {
		case <-time.After(statePoll):
		case <-ctx.Done():
			return func() {}
		}
		infos, err := l.Host.Sessions()
		states := readStates(ctx, l.Host, infos, known)
		return func() {
			if err == nil && version == l.version {
				l.set(infos, states)
			}
			if l.Sheets.Has(p) {
				l.keepCurrent(p)
			}
		}
	})
}
