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

func (s *openSession) readRevisions(_ context.Context, query session.ReadRevisions) (found []session.Revision, _ error) {
	agent, err := s.role.agent()
	if err != nil {
		return nil, err
	}
	revisions, err := harness.Revisions(s.journal, agent.Workspace, query.From)
	for _, r := range revisions {
		found = append(found, session.Revision{Path: r.Path, Created: r.Created, Made: r.Made, Undo: r.Undo, Obstacle: r.Obstacle})
	}
	return found, err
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
	prompt, err := harness.Rewind(s.journal, agent.Workspace,
		harness.Rewinding{To: command.To, Conversation: command.Conversation, Files: command.Files, Spare: command.Spare})
	if err != nil || !command.Conversation || len(prompt.Files) == 0 || len(s.journal.Attached()) > 0 {
		return prompt.Text, err
	}
	files, blobs, err := s.copyFiles(prompt.Files)
	if err != nil {
		return prompt.Text, err
	}
	return prompt.Text, s.journal.SetAttached(files, blobs...)
}
