package host

import (
	"context"

	"agent/assets"
	"agent/internal/channel"
	"agent/internal/harness"
	"agent/internal/session"
	"agent/internal/transcript"
)

// role is all that differs between one of the user's sessions and a visitor's. It is
// decided when the session is opened, and no other code asks whose a session is.
type role struct {
	// agent returns what the next run will be carried out with.
	agent func() (*harness.Agent, error)
	// scope limits what a run may know and reach.
	scope harness.Scope
	// fromUser and fromVisitor are the errors that refuse input from each, or nil.
	fromUser, fromVisitor error
	// hasSetting says that the session keeps a mode and a profile. If not, it always asks.
	hasSetting bool
	// pausesQueue says that an interrupt pauses the queue.
	pausesQueue bool
	// checksRetries says that a message which repeats a retry key must repeat the content too.
	checksRetries bool
	// asksUser says that the user's screen shows the session's questions.
	asksUser bool
	// showsImages says that the user may see the workspace's images which the session's replies name.
	showsImages bool
	// recordsOutreach says that what the session sends to a visitor, or asks one, is recorded in the visitor's session too.
	recordsOutreach bool

	// The hooks that follow may be nil. beforeMessage and afterRun are called with the session's mutex held.
	beforeMessage func(params map[string]string) error
	afterRun      func(transcript.Result)
	onApproval    func(context.Context, transcript.Approval)
}

func roleOf(s *openSession) role {
	info := s.info()
	if info.Connector == "" {
		return role{
			agent:       func() (*harness.Agent, error) { return s.agentWith(transcript.Setting{}) },
			fromVisitor: session.Errorf(session.Conflict, "session %s takes no message from outside", info.ID),
			hasSetting:  true, pausesQueue: true, checksRetries: true, asksUser: true, showsImages: true, recordsOutreach: true,
		}
	}
	v := visitor{s, channel.Address{Connector: info.Connector, Conversation: info.Conversation}}
	return role{
		agent: func() (*harness.Agent, error) { return s.workspace.VisitorAgent(v.address) },
		scope: harness.Scope{Prompt: assets.Prompt("visitor"), HideUserState: true, Conversation: v.address},
		fromUser: session.Errorf(session.Conflict, "this is the conversation %s on %s, which you can only watch: "+
			"to write to it, ask the agent in a session of your own", info.Conversation, info.Connector),

		beforeMessage: s.resumeWithParams,
		afterRun:      v.sendReply,
		onApproval:    v.offerApproval,
	}
}

// checkSource says why the session accepts no input from source, if it does not.
func (r *role) checkSource(source transcript.Source) error {
	if source == transcript.FromVisitor {
		return r.fromVisitor
	}
	return r.fromUser
}
