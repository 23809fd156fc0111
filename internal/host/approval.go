package host

import (
	"context"
	"strings"

	"agent/internal/transcript"
	"agent/internal/wire"
)

// approval is a request that waits for its answer.
type approval struct {
	transcript.Approval
	actor  string
	answer chan transcript.Decision
}

// approve records a request, which is how the views learn of it, and waits for Decide.
func (s *Session) approve(ctx context.Context, actor string, request transcript.Approval) (transcript.Decision, error) {
	open := &approval{request, actor, make(chan transcript.Decision, 1)}
	s.mu.Lock()
	_, err := s.journal.AppendAs(actor, request)
	if err == nil {
		s.setApproval(open)
	}
	s.mu.Unlock()
	if err != nil {
		return transcript.Decision{}, err
	}
	s.offerApproval(ctx, request)
	select {
	case decision := <-open.answer:
		return decision, nil
	case <-ctx.Done():
		s.mu.Lock()
		defer s.mu.Unlock()
		s.setApproval(nil)
		return transcript.Decision{}, ctx.Err()
	}
}

// setApproval is called with s.mu held.
func (s *Session) setApproval(open *approval) {
	if s.approval = open; open == nil {
		s.host.approvals.set(s, nil)
	} else {
		s.host.approvals.set(s, &open.Approval)
	}
}

// Asks reports whether the approval or the question with this ID is still open.
func (s *Session) Asks(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.approval != nil && s.approval.ID == id || s.question != nil && s.question.ID == id
}

// Runs reports whether this process owns the session, and so has its approvals.
func (h *Host) Runs(id string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.sessions[id] != nil && h.sessions[id].Info().Owner != nil
}

// Decide answers an approval of a session that this process runs. It is never
// forwarded, or a tool could approve itself through the socket.
func (h *Host) Decide(ctx context.Context, id string, decision transcript.Decision) error {
	return h.route(ctx, id, func(s *Session) error { return s.Decide(decision) }, nil)
}

// Decide commits the answer to the open approval that has its ID. The first answer
// wins. Its rules are the approval's, whatever the caller has put there.
func (s *Session) Decide(decision transcript.Decision) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.approval == nil || s.approval.ID != decision.ID {
		return wire.Errorf(wire.Conflict, "that approval is no longer open")
	}
	decision.Grants, decision.Saved, decision.Message = nil, nil, strings.TrimSpace(decision.Message)
	if err := checkText(decision.Message, true); err != nil {
		return err
	}
	switch choice := decision.Choice; {
	case choice != transcript.Deny && decision.Message != "":
		return wire.Errorf(wire.BadRequest, "a message goes only with %q", transcript.Deny)
	case choice == transcript.AllowSession:
		decision.Grants = s.approval.Grants
	case choice == transcript.AllowAlways && s.host.options.SaveRule != nil:
		decision.Saved = s.approval.Grants
		for _, rule := range decision.Saved {
			if err := s.host.options.SaveRule(rule); err != nil {
				return err
			}
		}
	case choice != transcript.AllowOnce && choice != transcript.Deny:
		return wire.Errorf(wire.BadRequest, "the decision must be %q, %q, %q or %q",
			transcript.AllowOnce, transcript.AllowSession, transcript.AllowAlways, transcript.Deny)
	}
	if _, err := s.journal.AppendAs(s.approval.actor, decision); err != nil {
		return err
	}
	s.mode.settle()
	s.approval.answer <- decision
	s.setApproval(nil)
	return nil
}

// Grants returns the rules that have been allowed for this session.
func (s *Session) Grants() ([]string, error) { return s.journal.Grants() }

// Revoke ends one of Grants, from the next run on.
func (s *Session) Revoke(rule string) error {
	_, err := s.journal.Append(transcript.Revoked{Rule: rule})
	return err
}
