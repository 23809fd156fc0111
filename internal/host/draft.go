package host

import (
	"context"
	"slices"
	"strings"

	"agent/internal/tool"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

// Remember adds what the user typed to the workspace's history.
func (s *Session) Remember(text string) error { return s.journal.Remember(text) }

// History returns what has been typed in the workspace, the newest first.
func (s *Session) History() []string { return s.host.options.Store.History() }

// Paths lists the workspace as tool.Paths does, under the session's rules.
func (s *Session) Paths(ctx context.Context, limit int) (paths []string, complete bool, err error) {
	agent, err := s.Agent()
	if err != nil {
		return nil, false, err
	}
	return tool.Paths(ctx, tool.Env{Workspace: agent.Workspace, Policy: agent.Policy}, limit)
}

// TakeBack moves a queued message into the draft, whose text it replaces and
// whose files it adds to. It returns the new text.
func (s *Session) TakeBack(messageID string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	msg, err := s.typedHere(messageID)
	if err != nil {
		return "", err
	}
	if err := s.takes(len(s.journal.Attached()) + len(msg.Files)); err != nil {
		return "", err
	}
	attachments, err := s.copies(msg.Files)
	if err != nil {
		return "", err
	}
	if !msg.Shell && strings.HasPrefix(msg.Text, "!") {
		msg.Text = " " + msg.Text // a message must not come back as a command
	}
	files, blobs := store.Attach(attachments)
	if err := s.journal.TakeBack(messageID, msg.Text, slices.Concat(s.journal.Attached(), files), blobs...); err != nil {
		return "", err
	}
	delete(s.ready, messageID)
	return msg.Text, nil
}

// Requeue has a queued message steer the run, or wait for its end, from the back of the queue.
func (s *Session) Requeue(messageID string, steers bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	msg, err := s.typedHere(messageID)
	if err != nil {
		return err
	}
	if msg.Shell {
		return wire.Errorf(wire.Conflict, "a command always waits for the run's end")
	}
	msg.Steers, s.maySteer = steers, s.maySteer || steers
	_, err = s.journal.Append(msg)
	return err
}

// typedHere finds a queued message that may be changed. The sender of any other
// waits for the run of that very message.
func (s *Session) typedHere(messageID string) (transcript.Queued, error) {
	msg, err := s.queued(messageID)
	if err == nil && msg.Source != transcript.FromTerminal {
		err = wire.Errorf(wire.Conflict, "that message was not typed here: it can only be withdrawn")
	}
	return msg, err
}
