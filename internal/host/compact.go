package host

import (
	"context"
	"time"

	"agent/internal/crash"
	"agent/internal/harness"
	"agent/internal/session"
	"agent/internal/transcript"
)

func init() {
	handle((*openSession).compact)
	handle((*openSession).startCompaction)
}

// beginCompaction is beginWork for a compaction. The caller must call endCompaction.
func (s *openSession) beginCompaction(ctx context.Context, focus string) (context.Context, *harness.Agent, error) {
	if len(focus) > session.MaxFocus {
		return nil, nil, session.Errorf(session.TooLarge, "the focus has at most %d bytes: shorten it", session.MaxFocus)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.work != nil {
		return nil, nil, session.Errorf(session.Conflict, "the agent is working: compact when it has finished")
	}
	ctx, agent, err := s.beginWork(ctx, "")
	if err == nil {
		s.live.setCompacting(time.Now())
	}
	return ctx, agent, err
}

// endCompaction records the notice, unless it is empty. Whoever reads it finds the session idle.
func (s *openSession) endCompaction(notice string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if notice != "" {
		_, _ = s.journal.Append(transcript.Notice{Text: notice}) // the next message meets the same error, and reports it
	}
	s.live.setCompacting(time.Time{})
	s.endWork()
}

func (s *openSession) compact(ctx context.Context, command session.Compact) error {
	ctx, agent, err := s.beginCompaction(ctx, command.Focus)
	if err != nil {
		return err
	}
	defer s.endCompaction("")
	return agent.Compact(ctx, s.journal, command.Focus)
}

func (s *openSession) startCompaction(_ context.Context, command session.StartCompaction) error {
	if s.role.fromUser != nil {
		return s.role.fromUser
	}
	if err := harness.CheckCompactable(s.journal); err != nil {
		return session.Errorf(session.Conflict, "%w", err)
	}
	ctx, agent, err := s.beginCompaction(context.Background(), command.Focus)
	if err != nil {
		return err
	}
	go func() {
		defer crash.Guard()
		switch err := agent.Compact(ctx, s.journal, command.Focus); {
		case err == nil:
			s.endCompaction("")
		case ctx.Err() != nil:
			s.endCompaction(session.CompactionCancelled)
		default:
			s.endCompaction("Not compacted: " + err.Error())
		}
	}()
	return nil
}
