package host

import (
	"context"

	"agent/internal/harness"
	"agent/internal/session"
)

func init() { handleCall((*openSession).readContext) }

func (s *openSession) readContext(ctx context.Context, _ session.ReadContext) (session.ContextUse, error) {
	s.mu.Lock()
	agent, err := s.role.agent()
	turn := harness.Turn{Session: s.journal, Scope: s.role.scope, Terminal: s.inTerminal(), Ask: s.ask}
	s.mu.Unlock()
	if err != nil {
		return session.ContextUse{}, session.Errorf(session.BadRequest, "%w", err)
	}
	return agent.MeasureContext(ctx, turn)
}
