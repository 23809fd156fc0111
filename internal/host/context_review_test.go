package host_test

import (
	"context"
	"strings"
	"testing"

	"agent/internal/model/modeltest"
	"agent/internal/project"
	"agent/internal/session"
	"agent/internal/transcript"
)

func TestAReviewChangesNoFileAndTheNextMessageCan(t *testing.T) {
	write := args{"path": "a.txt", "content": "x"}
	r := start(t, modeltest.Calls("write", write).And("shell", args{"command": "touch a.txt"}).Says("Fine.").Calls("write", write).Says("Done."), yes, func(r *rig) {
		r.options.Workspace.Commands = func(context.Context, string) ([]project.Command, []error) {
			return []project.Command{{Name: "review", Expand: func(context.Context, string) (project.Message, error) {
				return project.Message{Text: "Review.", Review: true}, nil
			}}}, nil
		}
	})
	r.run("/review")
	r.equal(r.exists("a.txt"), false)
	r.run("fix it")
	r.equal(r.exists("a.txt"), true)
}

func TestTheContextsPartsAddUpToTheStatusLinesFigure(t *testing.T) {
	r := start(t, modeltest.Says("Hi.").Says("Summary").Calls("read", args{"path": "plot.png"}).Says("A plot."), withServer)
	r.write("AGENTS.md", []byte(strings.Repeat("Be kind. ", 500)))
	measure := func() (use session.ContextUse, names string) {
		use, err := session.Call(r.ctx, r.session, session.ReadContext{})
		r.must(err)
		sum := 0
		for _, part := range use.Parts {
			sum, names = sum+part.Tokens, names+part.Name+"; "
			for _, inner := range part.Parts {
				names += inner.Name + "; "
			}
		}
		r.equal(sum, use.Tokens)
		return use, names
	}
	before := r.events()
	use, _ := measure()
	r.equal(use.Recorded, false)
	r.equal(r.events(), before)

	r.run("a")
	r.must(r.do(session.Compact{}))
	r.run("b")
	use, names := measure()
	r.equal(transcript.Context{Tokens: use.Tokens, Window: use.Window}, r.fold().Context)
	r.contains(names, "System prompt; Instructions; ", "AGENTS.md; Built-in tools; MCP tools; s; Summary; Messages; Tool results; Images and PDFs")
}
