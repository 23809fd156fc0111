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
