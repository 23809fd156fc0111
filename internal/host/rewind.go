package host

import (
	"context"
	"errors"

	"agent/internal/harness"
	"agent/internal/session"
	"agent/internal/transcript"
)

func init() {
	handleCall((*openSession).readPrompts)
	handleCall((*openSession).readRevisions)
	handleCall((*openSession).rewind)
}

func (s *openSession) readPrompts(context.Context, session.ReadPrompts) ([]transcript.Event, error) {
	return harness.Prompts(s.journal)
}

func (s *openSession) readRevisions(_ context.Context, query session.ReadRevisions) ([]session.Revision, error) {
	agent, err := s.role.agent()
	if err != nil {
		return nil, err
	}
	return harness.Revisions(s.journal, agent.Workspace, query.From)
}

func (s *openSession) rewind(_ context.Context, command session.Rewind) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.work != nil {
		return "", session.Errorf(session.Conflict, "the agent is working: interrupt it before you rewind")
	}
	agent, err := s.role.agent()
	if err := errors.Join(err, s.checkRunnable(), s.role.fromUser); err != nil {
		return "", err
	}
	prompt, err := harness.Rewind(s.journal, agent.Workspace, command)
	if err != nil || !command.Conversation || len(prompt.Files) == 0 || len(s.journal.Attached()) > 0 {
		return prompt.Text, err
	}
	files, blobs, err := s.copyFiles(prompt.Files)
	if err != nil {
		return prompt.Text, err
	}
	return prompt.Text, s.journal.SetAttached(files, blobs...)
}
