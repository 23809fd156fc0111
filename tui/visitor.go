package tui

import (
	"fmt"

	"agent/internal/policy"
	"agent/internal/transcript"
	"agent/store"
)

// watching reports whether the session on the screen is a visitor's.
func (c *controller) watching() bool { return c.session.Info().Connector != "" }

// followVisitor keeps track of a question that is put to a visitor, which the fold leaves out.
func (c *controller) followVisitor(e transcript.Event) {
	switch body := e.Body.(type) {
	case transcript.Question:
		c.awaitsVisitor = body.Recipient != ""
	case transcript.Answer, transcript.ToolResult, transcript.Result:
		c.awaitsVisitor = c.awaitsVisitor && e.Actor != ""
	}
}

// setMode leaves a visitor's session asking, so that watching it gives the visitor nothing.
func setMode(session Session, mode policy.Mode) {
	if session.Info().Connector == "" {
		session.SetMode(mode)
	}
}

// whoAsks names the visitor whose session an approval is from, and is else empty.
// The session's title would not do, since the visitor has written that.
func (c *controller) whoAsks(request *transcript.Approval) string {
	var info store.Info
	if request == c.otherApproval.request {
		info, _ = c.host.Info(c.otherApproval.sessionID) // this process has it open
	} else {
		info = c.session.Info()
	}
	if info.Connector == "" {
		return ""
	}
	return fmt.Sprintf("For the visitor %s on %s", info.Conversation, info.Connector)
}
