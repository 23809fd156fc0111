package host

import (
	"context"
	"slices"

	"agent/internal/policy"
	"agent/internal/session"
	"agent/internal/transcript"
)

func init() { handle((*openSession).allowByMode) }

// noteModeChange has the goroutine that waits for the answer look at the mode.
func (a *openApproval) noteModeChange() {
	if len(a.Modes) == 0 {
		return
	}
	select {
	case a.modeChanged <- struct{}{}:
	default:
	}
}

// answerByMode allows the call if its approval is still open, and the mode is the current one and would not have asked.
func (s *openSession) answerByMode(open *openApproval, mode policy.Mode) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.approval != open || s.currentMode() != mode || !slices.Contains(open.Modes, mode.String()) {
		return nil
	}
	return s.closeApproval(transcript.Decision{ID: open.ID, Choice: transcript.AllowOnce, Mode: mode.String()})
}

func (s *openSession) allowByMode(ctx context.Context, command session.AllowByMode) error {
	s.mu.Lock()
	open, err := s.findApproval(command.ApprovalID)
	s.mu.Unlock()
	if err != nil {
		return err
	}
	if !slices.Contains(open.Modes, string(command.Mode)) {
		return session.Errorf(session.BadRequest, "the mode %q would not allow this call", command.Mode)
	}
	if err := s.setMode(ctx, session.SetMode{Mode: command.Mode, Remember: command.Remember, Final: true}); err != nil {
		return err
	}
	return s.answerByMode(open, policy.ParseMode(string(command.Mode)))
}
