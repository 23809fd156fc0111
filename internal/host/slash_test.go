package host_test

import (
	"context"
	"testing"

	"agent/internal/model/modeltest"
	"agent/internal/project"
	"agent/internal/session"
	"agent/internal/transcript"
)

func TestAVisitorHasNoSlashCommands(t *testing.T) {
	_, _, connect := rooms()
	r := start(t, modeltest.Says("Hello."), connect, yes, func(r *rig) {
		r.write(".claude/commands/notes.md", []byte("The notes: !`ls`"))
		r.options.Workspace.Commands = func(context.Context, string) ([]project.Command, []error) {
			return project.New(r.agent.Workspace, "").Commands()
		}
	})
	own, err := session.Call(r.ctx, r.session, session.ReadSlashCommands{})
	r.equal([]any{len(own.List), err}, []any{1, nil})

	r.receives("", "/notes", nil)
	r.ends(transcript.Completed)
	r.lacks(string(r.lastRequest().Body), "The notes", "plot.png")
	theirs, err := session.Call(r.ctx, r.host.Session(r.id), session.ReadSlashCommands{})
	r.equal([]any{len(theirs.List), err}, []any{0, nil})
}

func TestASlashCommandComesBackAsItWasTyped(t *testing.T) {
	r := start(t, modeltest.Says("Shipped."), func(r *rig) {
		r.write(".claude/commands/ship.md", []byte("Release version $1."))
		r.options.Workspace.Commands = func(context.Context, string) ([]project.Command, []error) {
			return project.New(r.agent.Workspace, "").Commands()
		}
	})
	r.must(session.Do(r.ctx, r.session, session.SavePageDraft{PageDraft: session.PageDraft{Revision: "1", Key: "k", Text: "/ship 2"}}))
	r.must(session.Do(r.ctx, r.session, session.Submit{Text: "/ship 2", Key: "k", Source: transcript.FromScript}))
	r.ends(transcript.Completed)
	r.equal(r.lastRequest().Last().Text, "Release version 2.")

	sent, err := session.Call(r.ctx, r.session, session.ReadSent{Key: "k"})
	r.must(err)
	draft, err := session.Call(r.ctx, r.session, session.ReadPageDraft{})
	r.must(err)
	rewound, err := r.rewind(0, conversation)
	r.must(err)
	r.equal([]string{sent.Text, draft.Text, rewound}, []string{"/ship 2", "", "/ship 2"})
}
