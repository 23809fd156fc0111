package host

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"agent/internal/session"
)

// waitingList has the approvals and questions that wait for the user, oldest first.
type waitingList struct {
	mu sync.Mutex
	// requests each have either an approval or a question.
	requests []session.Waiting
	// changed is closed and replaced at each change.
	changed chan struct{}
}

// add lists a request until the caller calls remove.
func (w *waitingList) add(request session.Waiting) (remove func()) {
	w.change(func() { w.requests = append(w.requests, request) })
	return func() {
		w.change(func() {
			w.requests = slices.DeleteFunc(w.requests, func(other session.Waiting) bool { return other == request })
		})
	}
}

func (w *waitingList) change(apply func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	apply()
	close(w.changed)
	w.changed = make(chan struct{})
}

// oldest leaves out the requests of one session. The channel is closed at the list's next change.
func (w *waitingList) oldest(except string) (found session.Waiting, changed <-chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, request := range slices.Backward(w.requests) {
		if request.Approval != nil && request.ApprovalSession != except {
			found.Approval, found.ApprovalSession = request.Approval, request.ApprovalSession
		}
		if request.Question != nil && request.QuestionSession != except {
			found.Question, found.QuestionSession = request.Question, request.QuestionSession
		}
	}
	return found, w.changed
}

// withTitle puts the session's title before a request's text, for a screen that shows another session.
func (s *openSession) withTitle(text string) string {
	return fmt.Sprintf("In “%s”: %s", s.info().Title, text)
}

// WatchWaiting implements session.Host.
func (h *Host) WatchWaiting(ctx context.Context, shown string, each func(session.Waiting)) {
	var last session.Waiting
	for ctx.Err() == nil {
		now, changed := h.waiting.oldest(shown)
		if now != last {
			each(now)
		}
		last = now
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// Background implements session.Host.
func (h *Host) Background() (running []session.Background) {
	for _, s := range h.openSessions() {
		s.mu.Lock()
		if s.claims == 0 && s.work != nil {
			running = append(running, session.Background{ID: s.id(), Title: s.info().Title, Waiting: s.approval != nil || s.question != nil})
		}
		s.mu.Unlock()
	}
	slices.SortFunc(running, func(a, b session.Background) int { return strings.Compare(a.ID, b.ID) })
	return running
}
