package host

import (
	"errors"

	"agent/internal/harness"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

// Prompts returns the User records that the session can be rewound to, oldest first.
func (s *Session) Prompts() ([]transcript.Event, error) { return harness.Prompts(s.journal) }

// Revisions lists the files that the agent's tools have changed since a record, or for 0 at all.
func (s *Session) Revisions(from uint64) ([]harness.Revision, error) {
	agent, err := s.Agent()
	if err != nil {
		return nil, err
	}
	return harness.Revisions(s.journal, agent.Workspace, from)
}

// Rewind goes back to before a prompt, and returns its text. With the
// conversation, the prompt's files go back into a draft that has none.
func (s *Session) Rewind(request harness.Rewinding) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.work != nil {
		return "", wire.Errorf(wire.Conflict, "the agent is working: interrupt it before you rewind")
	}
	agent, err := s.Agent()
	if err = errors.Join(err, s.runnable(), s.hears(transcript.FromTerminal)); err != nil {
		return "", err
	}
	prompt, err := harness.Rewind(s.journal, agent.Workspace, request)
	if err == nil && request.Conversation && len(prompt.Files) > 0 && len(s.journal.Attached()) == 0 {
		err = s.attachCopies(prompt.Files)
	}
	return prompt.Text, err
}

// attachCopies gives the draft files of its own, since it deletes those that it drops.
func (s *Session) attachCopies(refs []transcript.File) error {
	attachments, err := s.copies(refs)
	if err != nil {
		return err
	}
	files, blobs := store.Attach(attachments)
	return s.journal.SetAttached(files, blobs...)
}
