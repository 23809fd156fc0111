package host_test

import (
	"testing"

	"agent/internal/session"
)

func TestRewindingLeavesTheModeAsItIs(t *testing.T) {
	r := start(t, cast{}.script())
	r.run("go")
	r.must(r.do(session.SetMode{Mode: session.Planning}))
	prompts, err := session.Call(r.ctx, r.session, session.ReadPrompts{})
	r.must(err)
	_, err = session.Call(r.ctx, r.session, session.Rewind{To: prompts[0].Seq, Conversation: true})
	r.must(err)
	r.crash()
	r.equal(r.session.Mode(), session.Planning)
}
