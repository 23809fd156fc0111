package host

import (
	"agent/internal/transcript"
)

// recordDecision commits the decision on an approval. It is called with s.mu held.
//
// Allowing a host allows it for the session, since a command seldom connects only once. The rule goes into a Setting:
// the first release would fail every run of a session whose Decision held a network rule or a screenshot rule.
func (s *openSession) recordDecision(open *openApproval, decision *transcript.Decision) error {
	if open.Host == "" && open.Tool != "screenshot" || decision.Choice == transcript.Deny {
		_, err := s.journal.AppendAs(open.actor, *decision)
		return err
	}
	if open.Host != "" && decision.Choice == transcript.AllowOnce {
		decision.Grants = open.Grants
	}
	for _, rule := range decision.Grants {
		if _, err := s.journal.Append(transcript.Setting{Grant: rule}); err != nil {
			return err
		}
	}
	recorded := *decision
	recorded.Grants = nil
	_, err := s.journal.AppendAs(open.actor, recorded)
	return err
}
