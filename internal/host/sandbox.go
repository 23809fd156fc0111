package host

import (
	"context"

	"agent/internal/session"
)

func init() {
	handleUnopened(reference.readSandbox)
	handleUnopened(reference.forgetMode)
}

func (r reference) readSandbox(context.Context, session.ReadSandbox) (session.Sandbox, error) {
	support := r.workspace().Sandboxes.Support()
	return session.Sandbox{Mechanism: string(support.Mechanism), Gaps: support.Gaps, MainGaps: support.MainGaps(), Reason: support.Reason}, nil
}

func (r reference) forgetMode(context.Context, session.ForgetMode) (session.None, error) {
	return session.None{}, r.workspace().Modes.remember("")
}
