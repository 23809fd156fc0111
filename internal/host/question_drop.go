package host

import (
	"context"
	"errors"

	"agent/internal/session"
)

func init() { handle((*openSession).dropQuestion) }

func (s *openSession) dropQuestion(_ context.Context, command session.DropQuestion) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	open := s.question
	if open == nil || open.ID != command.QuestionID {
		return session.Errorf(session.Conflict, "that question is no longer open")
	}
	s.question, open.dropped = nil, errors.New(command.Reason)
	close(open.closed)
	return nil
}
