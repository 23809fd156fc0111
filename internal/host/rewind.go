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
	handleCall((*openSession).readRewinds)
	handleCall((*openSession).readRevisions)
	handleCall((*openSession).rewind)
	handle((*openSession).revertFile)
	handle((*openSession).reportRewindable)
}

func (s *openSession) readPrompts(context.Context, session.ReadPrompts) ([]transcript.Event, error) {
	return harness.Prompts(s.journal)
}

func (s *openSession) readRewinds(context.Context, session.ReadRewinds) (session.PastRewinds, error) {
	records, err := harness.Rewinds(s.journal)
	return session.PastRewinds{Records: records, Unfinished: s.tracker().RestoreIsUnfinished()}, err
}

func (s *openSession) readRevisions(_ context.Context, query session.ReadRevisions) (session.Revisions, error) {
	return s.tracker().Preview(query.Scope)
}

// checkRewindable says why the session may not be rewound now, if it may not. It is called with s.mu held.
func (s *openSession) checkRewindable() error {
	if s.work != nil {
		return session.Errorf(session.Conflict, "the agent is working: interrupt it before you rewind")
	}
	return errors.Join(s.checkRunnable(), s.role.fromUser)
}

func (s *openSession) reportRewindable(context.Context, session.CheckRewindable) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.checkRewindable()
}

func (s *openSession) rewind(_ context.Context, command session.Rewind) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.checkRewindable(); err != nil {
		return "", err
	}
	prompt, err := harness.Rewind(s.tracker(), command)
	if err != nil || !command.Conversation || command.LeaveDraft || len(prompt.Files) == 0 || len(s.journal.Attached()) > 0 {
		return draftText(prompt), err
	}
	files, blobs, err := s.copyFiles(prompt.Files)
	if err != nil {
		return draftText(prompt), err
	}
	return draftText(prompt), s.journal.SetAttached(files, blobs...)
}

func (s *openSession) revertFile(_ context.Context, command session.RevertFile) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.checkRewindable(); err != nil {
		return err
	}
	if command.Path == "" {
		return session.Errorf(session.BadRequest, "name the file to revert")
	}
	return s.tracker().Restore(transcript.Rewind{To: command.From, Revert: true}, command.Scope, nil)
}
