package host

import (
	"context"
	"slices"
	"strings"

	"agent/internal/session"
	"agent/internal/tool"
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
	// checkRules says why rules that the user has edited would not allow the call.
	checkRules func([]string) error
	// modeChanged holds a value when the mode may have become one of Modes.
	modeChanged chan struct{}
	// unlist takes the request off the host's waiting list.
	unlist func()
}

// approve records a request, which is how the views learn of it, and waits for a decision.
func (s *openSession) approve(ctx context.Context, actor string, request transcript.Approval, checkRules func([]string) error) (transcript.Decision, error) {
	if s.leaving().Err() != nil {
		return transcript.Decision{}, tool.ErrNobody
	}
	open := &openApproval{Approval: request, actor: actor, checkRules: checkRules, answer: make(chan transcript.Decision, 1), modeChanged: make(chan struct{}, 1)}
	if err := s.recordApproval(open); err != nil {
		return transcript.Decision{}, err
	}
	if s.role.onApproval != nil {
		s.role.onApproval(ctx, request)
	}
	open.noteModeChange() // The mode may have changed since the call was judged.
	for {
		select {
		case decision := <-open.answer:
			return decision, nil
		case <-open.modeChanged:
			if mode := s.settledMode(ctx); ctx.Err() == nil {
				_ = s.answerByMode(open, mode) // The approval stays open, and the user's own answer reports the error.
			}
		case <-s.leaving().Done():
			return s.abandonApproval(open)
		case <-ctx.Done():
			s.mu.Lock()
			s.approval = nil
			open.unlist()
			s.mu.Unlock()
			return transcript.Decision{}, ctx.Err()
		}
	}
}

// abandonApproval closes an approval whose user has left, unless they answered it at the last moment.
func (s *openSession) abandonApproval(open *openApproval) (transcript.Decision, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.approval != open {
		return <-open.answer, nil
	}
	s.approval = nil
	open.unlist()
	if open.Host != "" { // The call's result closes any other approval in the views, but a job has no such result.
		_, _ = s.journal.AppendAs(open.actor, transcript.Decision{ID: open.ID, Choice: transcript.Deny}) // The run meets the same error.
	}
	return transcript.Decision{}, tool.ErrNobody
}

func (s *openSession) recordApproval(open *openApproval) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.journal.AppendAs(open.actor, open.Approval); err != nil {
		return err
	}
	titled := open.Approval
	titled.Title = s.withTitle(open.Title)
	open.unlist = s.host.waiting.add(session.Waiting{Approval: &titled, ApprovalSession: s.id()})
	s.approval = open
	return nil
}

func (s *openSession) isOpen(_ context.Context, query session.IsOpen) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.approval != nil && s.approval.ID == query.ID || s.question != nil && s.question.ID == query.ID, nil
}

// findApproval returns the open approval, if it has that ID. Like closeApproval, it is called with s.mu held.
func (s *openSession) findApproval(id string) (*openApproval, error) {
	if s.approval == nil || s.approval.ID != id {
		return nil, session.Errorf(session.Conflict, "that approval is no longer open")
	}
	return s.approval, nil
}

func (s *openSession) decide(_ context.Context, command session.Decide) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	open, err := s.findApproval(command.ApprovalID)
	if err != nil {
		return err
	}
	decision := transcript.Decision{ID: open.ID, Choice: command.Choice, Message: strings.TrimSpace(command.Message)}
	if err := session.CheckText(decision.Message, true); err != nil {
		return err
	}
	rules, err := open.rulesToGrant(command.Rules)
	if err != nil {
		return err
	}
	switch choice := decision.Choice; {
	case choice != transcript.Deny && decision.Message != "":
		return session.Errorf(session.BadRequest, "a message goes only with %q", transcript.Deny)
	case choice == transcript.AllowSession:
		decision.Grants = rules
	case choice == transcript.AllowAlways:
		decision.Saved = rules
		for _, rule := range decision.Saved {
			if err := s.workspace.Rules.Allow(rule); err != nil {
				return err
			}
		}
	case choice != transcript.AllowOnce && choice != transcript.Deny:
		return session.Errorf(session.BadRequest, "the decision must be %q, %q, %q or %q",
			transcript.AllowOnce, transcript.AllowSession, transcript.AllowAlways, transcript.Deny)
	case len(command.Rules) > 0:
		return session.Errorf(session.BadRequest, "rules go only with %q and %q", transcript.AllowSession, transcript.AllowAlways)
	}
	s.mode.settle()
	return s.closeApproval(decision)
}

// closeApproval commits the decision on the open approval, and wakes the run.
func (s *openSession) closeApproval(decision transcript.Decision) error {
	open := s.approval
	if err := s.recordDecision(open, &decision); err != nil {
		return err
	}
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
