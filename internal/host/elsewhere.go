package host

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"agent/internal/transcript"
)

// waiting lists the requests of one kind that wait for the user, oldest first,
// and at most one for each session. Its zero value is empty.
type waiting[T any] struct {
	mu      sync.Mutex
	open    []waiter[T]
	changed chan struct{}
}

type waiter[T any] struct {
	session *Session
	request *T
}

// set replaces a session's request, or removes it for nil.
func (w *waiting[T]) set(s *Session, request *T) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.open = slices.DeleteFunc(w.open, func(o waiter[T]) bool { return o.session == s }); request != nil {
		w.open = append(w.open, waiter[T]{s, request})
	}
	if w.changed != nil {
		close(w.changed)
		w.changed = nil
	}
}

func (w *waiting[T]) oldestBut(shown string) (oldest waiter[T], changed <-chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if at := slices.IndexFunc(w.open, func(o waiter[T]) bool { return o.session.ID() != shown }); at >= 0 {
		oldest = w.open[at]
	}
	if w.changed == nil {
		w.changed = make(chan struct{})
	}
	return oldest, w.changed
}

// watch gives each a copy of the request, with its session's name put before its heading.
func (w *waiting[T]) watch(ctx context.Context, shown string, heading func(*T) *string, each func(string, *T)) {
	for last := (*T)(nil); ctx.Err() == nil; {
		oldest, changed := w.oldestBut(shown)
		if oldest.request != nil && oldest.request != last {
			request := *oldest.request
			text := heading(&request)
			*text = fmt.Sprintf("In “%s”: %s", oldest.session.Info().Title, *text)
			each(oldest.session.ID(), &request)
		} else if oldest.request != last {
			each("", nil)
		}
		last = oldest.request
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// OtherApprovals is for a view of one session, whose user also answers for the
// sessions that a browser has this process run. Until ctx ends, it gives each the
// oldest open approval of those, titled with its session's name, or nil for none.
func (h *Host) OtherApprovals(ctx context.Context, shown string, each func(sessionID string, request *transcript.Approval)) {
	h.approvals.watch(ctx, shown, func(a *transcript.Approval) *string { return &a.Title }, each)
}

// OtherQuestions is OtherApprovals for questions.
func (h *Host) OtherQuestions(ctx context.Context, shown string, each func(sessionID string, q *transcript.Question)) {
	h.questions.watch(ctx, shown, func(q *transcript.Question) *string { return &q.Question }, each)
}
