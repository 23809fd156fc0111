package host

import (
	"context"
	"slices"
	"strings"

	"agent/internal/session"
	"agent/internal/transcript"
)

func init() {
	handle((*openSession).decide)
	handleCall((*openSession).isOpen)
	handleCall((*openSession).readPermissions)
	handle((*openSession).revoke)
}

// openApproval is a request that waits for its answer.
type openApproval struct {
	transcript.Approval
	actor  string
	answer chan transcript.Decision
	// unlist takes the request off the host's waiting list.
	unlist func()
}

// approve records a request, which is how the views learn of it, and waits for a decision.
func (s *openSession) approve(ctx context.Context, actor string, request transcript.Approval, _ func(edited []string) error) (transcript.Decision, error) {
	open, err := s.recordApproval(actor, request)
	if err != nil {
		return transcript.Decision{}, err
	}
	if s.role.onApproval != nil {
		s.role.onApproval(ctx, request)
	}
	select {
	case decision := <-open.answer:
		return decision, nil
	case <-ctx.Done():
		s.mu.Lock()
		defer s.mu.Unlock()
		s.approval = nil
		open.unlist()
		return transcript.Decision{}, ctx.Err()
	}
}

func (s *openSession) recordApproval(actor string, request transcript.Approval) (*openApproval, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.journal.AppendAs(actor, request); err != nil {
		return nil, err
	}
	titled := request
	titled.Title = s.withTitle(request.Title)
	unlist := s.host.waiting.add(session.Waiting{Approval: &titled, ApprovalSession: s.id()})
	s.approval = &openApproval{request, actor, make(chan transcript.Decision, 1), unlist}
	return s.approval, nil
}

func (s *openSession) isOpen(_ context.Context, query session.IsOpen) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.approval != nil && s.approval.ID == query.ID || s.question != nil && s.question.ID == query.ID, nil
}

// decide commits the answer and wakes the run. The rules that it grants come from the approval, never from the sender.
func (s *openSession) decide(_ context.Context, command session.Decide) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	open := s.approval
	if open == nil || open.ID != command.ApprovalID {
		return session.Errorf(session.Conflict, "that approval is no longer open")
	}
	decision := transcript.Decision{ID: open.ID, Choice: command.Choice, Message: strings.TrimSpace(command.Message)}
	if err := session.CheckText(decision.Message, true); err != nil {
		return err
	}
	switch choice := decision.Choice; {
	case choice != transcript.Deny && decision.Message != "":
		return session.Errorf(session.BadRequest, "a message goes only with %q", transcript.Deny)
	case choice == transcript.AllowSession:
		decision.Grants = open.Grants
	case choice == transcript.AllowAlways:
		decision.Saved = open.Grants
		for _, rule := range decision.Saved {
			if err := s.workspace.Rules.Allow(rule); err != nil {
				return err
			}
		}
	case choice != transcript.AllowOnce && choice != transcript.Deny:
		return session.Errorf(session.BadRequest, "the decision must be %q, %q, %q or %q",
			transcript.AllowOnce, transcript.AllowSession, transcript.AllowAlways, transcript.Deny)
	}
	if err := s.recordDecision(open, &decision); err != nil {
		return err
	}
	s.mode.settle()
	s.approval = nil
	open.unlist()
	open.answer <- decision
	return nil
}

// grants returns the rules that were allowed for this session, sorted and with no repeats.
func (s *openSession) grants() ([]string, error) {
	all, err := s.journal.Grants()
	return slices.Compact(slices.Sorted(slices.Values(all))), err
}

func (s *openSession) readPermissions(context.Context, session.ReadPermissions) (found session.Permissions, err error) {
	found.Grants, err = s.grants()
	if err != nil {
		return found, err
	}
	found.RememberedMode = s.workspace.Modes.remembered()
	rules, err := s.workspace.Rules.Rules()
	for _, rule := range rules {
		found.Rules = append(found.Rules, session.Rule(rule))
	}
	return found, err
}

func (s *openSession) revoke(_ context.Context, command session.Revoke) error {
	if command.Saved {
		return s.workspace.Rules.Forget(command.Rule)
	}
	_, err := s.journal.Append(transcript.Revoked{Rule: command.Rule})
	return err
}
