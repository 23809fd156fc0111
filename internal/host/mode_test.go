package host_test

import (
	"testing"

	"agent/internal/harness"
	"agent/internal/policy"
)

func TestRewindingLeavesTheModeAsItIs(t *testing.T) {
	r := start(t, cast{}.script())
	r.run("go")
	r.session.SetMode(policy.Planning)
	prompts, err := r.session.Prompts()
	r.must(err)
	_, err = r.session.Rewind(harness.Rewinding{To: prompts[0].Seq, Conversation: true})
	r.must(err)
	r.crash()
	r.equal(r.session.Mode(), policy.Planning)
}
