package host_test

import (
	"testing"

	"agent/internal/model/modeltest"
	"agent/internal/session"
	"agent/internal/transcript"
)

func TestAnEditedRuleMustParseAndAllowTheCall(t *testing.T) {
	r := start(t, modeltest.Calls("shell", args{"command": "touch a"}).Calls("shell", args{"command": "touch b"}).Says("Done."))
	r.say("go")
	id := next[transcript.Approval](r).ID
	for want, rules := range map[string][]string{
		"TOOL(PATTERN)":   {"shell(touch *"},
		"would not allow": {"shell(make *)"},
		"is empty":        {" "},
		"more rules":      {"shell(touch *)", "fetch"},
	} {
		err := r.do(session.Decide{ApprovalID: id, Choice: transcript.AllowSession, Rules: rules})
		r.refused(err, session.BadRequest)
		r.contains(err.Error(), want)
	}
	r.refused(r.do(session.Decide{ApprovalID: id, Choice: transcript.AllowOnce, Rules: []string{"shell(touch *)"}}), session.BadRequest)
	none[transcript.Decision](r)

	r.must(r.do(session.Decide{ApprovalID: id, Choice: transcript.AllowSession, Rules: []string{" shell(touch *) "}}))
	r.ends(transcript.Completed)
	r.equal(only[transcript.Decision](r).Grants, []string{"shell(touch *)"})
	r.equal(r.exists("b"), true)
}

func TestAnEditedRuleThatTheCallDoesNotNeedIsLeftOut(t *testing.T) {
	r := start(t, modeltest.Calls("shell", args{"command": "go vet -n && go build -n"}).Says("Done."))
	r.say("go")
	approval := next[transcript.Approval](r)
	r.equal(approval.Grants, []string{"shell(go vet *)", "shell(go build *)"})
	r.must(r.do(session.Decide{ApprovalID: approval.ID, Choice: transcript.AllowSession, Rules: []string{"network(example.com)", "shell(go *)"}}))
	r.equal(next[transcript.Decision](r).Grants, []string{"shell(go *)"})
}

func TestAModeAnswersOnlyAnApprovalThatItWouldNotHaveAsked(t *testing.T) {
	r := start(t, modeltest.Calls("shell", args{"command": "touch a"}).Calls("write", args{"path": "b", "content": "x"}).Says("Done."))
	r.say("go")
	id := next[transcript.Approval](r).ID
	for _, mode := range []session.Mode{session.AcceptingEdits, session.Auto} { // This workspace has no sandbox.
		r.refused(r.do(session.AllowByMode{ApprovalID: id, Mode: mode}), session.BadRequest)
	}
	r.equal(r.session.Mode(), session.Asking)
	r.must(r.do(session.Decide{ApprovalID: id, Choice: transcript.Deny}))

	r.refused(r.do(session.AllowByMode{ApprovalID: id, Mode: session.AcceptingEdits}), session.Conflict)
	r.must(r.do(session.AllowByMode{ApprovalID: next[transcript.Approval](r).ID, Mode: session.AcceptingEdits}))
	r.equal(next[transcript.Decision](r).Mode, "accept_edits")
	r.ends(transcript.Completed)
	r.equal([]bool{r.exists("a"), r.exists("b")}, []bool{false, true})
}
