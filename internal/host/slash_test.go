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
