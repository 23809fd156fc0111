package host

import (
	"context"

	"agent/internal/transcript"
	"agent/internal/wire"
)

// question is an approval that waits for its answer.
type question struct {
	transcript.Approval
	answer chan transcript.Choice
}

// approve records a request, which is how the views learn of it, and waits for Decide.
func (s *Session) approve(ctx context.Context, request transcript.Approval) (transcript.Choice, error) {
	q := &question{request, make(chan transcript.Choice, 1)}
	s.ask(q)
	defer s.ask(nil)
	if _, err := s.journal.Append(request); err != nil {
		return "", err
	}
	select {
	case choice := <-q.answer:
		return choice, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (s *Session) ask(q *question) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asking = q
}

// Asks reports whether the approval is still open.
func (s *Session) Asks(approvalID string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.asking != nil && s.asking.ID == approvalID
}

// Runs reports whether this process owns the session, and so has its approvals.
func (h *Host) Runs(id string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.sessions[id] != nil && h.sessions[id].Info().Owner != nil
}

// Decide answers an approval of a session that this process runs. It is never
// forwarded, or a tool could approve itself through the socket.
func (h *Host) Decide(ctx context.Context, id, approvalID string, choice transcript.Choice) error {
	return h.route(ctx, id, func(s *Session) error { return s.Decide(approvalID, choice) }, nil)
}

// Decide commits the answer to an open approval. The first answer wins.
func (s *Session) Decide(approvalID string, choice transcript.Choice) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.asking == nil || s.asking.ID != approvalID {
		return wire.Errorf(wire.Conflict, "that approval is no longer open")
	}
	decision := transcript.Decision{ID: approvalID, Choice: choice}
	switch choice {
	case transcript.AllowSession:
		decision.Grants = s.asking.Grants
	case transcript.AllowOnce, transcript.Deny:
	default:
		return wire.Errorf(wire.BadRequest, "the decision must be %q, %q or %q", transcript.AllowOnce, transcript.AllowSession, transcript.Deny)
	}
	if _, err := s.journal.Append(decision); err != nil {
		return err
	}
	s.asking.answer <- choice
	s.asking = nil
	return nil
}
