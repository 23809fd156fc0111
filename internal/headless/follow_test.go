package headless

import (
	"context"
	"io"
	"strings"
	"testing"

	"agent/internal/console"
	"agent/internal/session"
	"agent/internal/transcript"
)

// changingOwners is a host whose session is owned by each of the processes in turn. Then opening it fails.
type changingOwners struct {
	session.Host
	pids []int
}

func (h *changingOwners) Open(_ context.Context, target session.Open) (session.Held, error) {
	if len(h.pids) == 0 {
		return nil, io.EOF
	}
	pid := h.pids[0]
	h.pids = h.pids[1:]
	return nil, &session.OwnedError{ID: target.ID, Owner: session.Headless, PID: pid}
}

func (*changingOwners) Session(string) session.Session { return silent{} }

type silent struct{ session.Session }

func (silent) Follow(context.Context, uint64, func(transcript.Event) error) error { return nil }

func TestAFollowerNamesTheProcessThatTakesOver(t *testing.T) {
	var notes strings.Builder
	printer := NewPrinter(console.Console{Out: io.Discard, Err: &notes}, false)
	_, _ = FollowUntilFree(t.Context(), printer, &changingOwners{pids: []int{7, 0, 8, 8}}, &session.OwnedError{ID: "s", PID: 7})
	if got := notes.String(); strings.Count(got, "process") != 1 || !strings.Contains(got, "(process 8)") {
		t.Errorf("the notes are %q, want one that names process 8", got)
	}
}
