package host_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"agent/internal/host"
	"agent/internal/model/modeltest"
	"agent/internal/session"
	"agent/internal/transcript"
)

func TestASteerJoinsTheRunAtTheNextToolBoundaryAndOthersWait(t *testing.T) {
	reply := make(chan struct{})
	r := start(t, modeltest.Waits(reply).Calls("glob", args{"pattern": "*"}).Says("Steered.").Says("Later."))
	r.say("go")
	r.say("afterwards")
	r.must(r.do(session.Say{Text: "use tabs", Steers: true}))
	close(reply)
	r.ends(transcript.Completed)
	r.ends(transcript.Completed)
	r.equal(r.server.Requests()[1].Last().Text, "use tabs")
	r.shows("user: go", "tool: ok", "user: use tabs", "assistant: Steered.", "user: afterwards", "assistant: Later.")
	r.equal(len(r.fold().Queue), 0)
}

func TestASteerWithNoBoundaryLeftRunsNext(t *testing.T) {
	reply := make(chan struct{})
	r := start(t, modeltest.Waits(reply).Says("One.").Says("Two."))
	r.say("go")
	r.must(r.do(session.Say{Text: "more", Steers: true}))
	close(reply)
	r.ends(transcript.Completed)
	r.ends(transcript.Completed)
	r.shows("user: go", "assistant: One.", "user: more", "assistant: Two.")
}

func TestAPausedSteerStaysOutOfALaterRun(t *testing.T) {
	r := start(t, modeltest.Hangs("hm").Calls("glob", args{"pattern": "*"}).Says("Done."))
	r.say("go")
	r.streams("hm")
	r.must(r.do(session.Say{Text: "old idea", Steers: true}))
	r.must(r.do(session.Stop{}))
	r.ends(transcript.Interrupted)
	r.run("new idea")
	r.lacks(string(r.lastRequest().Body), "old idea")
	r.equal(r.fold().Queue[0].Text, "old idea")
}

func TestTheUsersCommandShowsLiveAndEntersTheConversation(t *testing.T) {
	r := start(t, modeltest.Says("I see."), denies("shell"))
	r.must(r.do(session.Shell{Command: "echo early$((1+1)); until [ -e go ]; do sleep 0.01; done; echo late; exit 3"}))
	var fold transcript.Fold
	err := r.unopened().Follow(r.ctx, 0, func(e transcript.Event) error {
		if fold.Apply(e); len(fold.Entries) == 2 && fold.Entries[1].Card.Output == "early2\n" {
			return errFound
		}
		return nil
	})
	r.equal(errors.Is(err, errFound), true)
	r.write("go", nil)
	r.ends(transcript.Completed)
	r.equal(len(r.server.Requests()), 0)

	r.run("why?")
	r.equal(len(r.lastRequest().Messages), 2)
	r.contains(r.lastRequest().Last().Text, "I ran this command myself:\necho early", "early2\nlate\nexit code 3", "why?")
}

func TestAMessageFromOutsideIsNeverACommand(t *testing.T) {
	r := start(t, modeltest.Says("No."))
	_, err := session.Call(context.Background(), r.unopened(), session.Submit{Text: "!touch made", Source: transcript.FromBrowser})
	r.must(err)
	r.ends(transcript.Completed)
	r.equal(r.exists("made"), false)
}

func TestModes(t *testing.T) {
	write := func(path string) args { return args{"path": path, "content": "x"} }
	t.Run("accepting edits covers the workspace alone", func(t *testing.T) {
		r := start(t, modeltest.Calls("write", write("a")).And("write", write("../outside")).And("write", write(".git/hooks/x")).
			And("write", write("locked")).And("shell", args{"command": "true"}).Says("ok"), headless, denies("edit(locked)"))
		r.must(r.do(session.SetMode{Mode: session.AcceptingEdits}))
		r.say("go")
		r.ends(transcript.Blocked)
		r.shows("user: go", "tool: ok", "tool: blocked", "tool: blocked", "tool: denied", "tool: blocked", "assistant: ok", "notice: 1 file changed, +1 -0")
	})
	t.Run("planning beats every allowance, in subagents too", func(t *testing.T) {
		changes := calling("write", write("a"), "shell", args{"command": "touch a"}, "glob", args{"pattern": "*"})
		r := start(t, modeltest.Then(changes).Calls("task", task("child")).Then(changes).Says("report").Says("plan").Says("ok"), yes)
		r.must(r.do(session.SetMode{Mode: session.Planning}))
		r.run("go")
		r.shows("user: go", "tool: denied", "tool: denied", "tool: ok", "tool: ok", "assistant: plan")
		r.equal(r.exists("a"), false)
		r.contains(promptOf(r.lastRequest()), "[Planning:")
		r.must(r.do(session.SetMode{Mode: session.Asking}))
		r.run("do it")
		r.contains(r.lastRequest().Last().Text, "Planning is over")
	})
	t.Run("a change counts within a run", func(t *testing.T) {
		r := start(t, modeltest.Calls("write", write("a")).Calls("write", write("b")).Says("ok"))
		r.say("go")
		approval := next[transcript.Approval](r)
		r.must(r.do(session.SetMode{Mode: session.AcceptingEdits}))
		r.must(r.do(session.Decide{ApprovalID: approval.ID, Choice: transcript.AllowOnce}))
		r.ends(transcript.Completed)
		r.equal(r.exists("b"), true)
	})
}

func TestAlwaysSavesTheShownRuleAndASessionsRuleCanBeRevoked(t *testing.T) {
	var saved []string
	run := modeltest.Answers(func(req modeltest.Request) modeltest.Step {
		if req.Last().Role == "user" {
			return calling("shell", args{"command": "true"}, "shell", args{"command": "true"})
		}
		return modeltest.Step{Text: "ok"}
	})
	r := start(t, run, func(r *rig) {
		r.options.Workspace.Rules = savedRules{saved: &saved}
		r.agent.Saved = func() ([]string, error) { return slices.Clone(saved), nil }
	})
	r.say("go")
	approval := next[transcript.Approval](r)
	r.must(r.do(session.Decide{ApprovalID: approval.ID, Choice: transcript.AllowAlways}))
	r.ends(transcript.Completed)
	r.equal(saved, []string{"shell(true)"})
	r.run("with no question")

	saved = nil
	r.say("go")
	r.answer(transcript.AllowSession)
	r.ends(transcript.Completed)
	r.must(r.do(session.Revoke{Rule: "shell(true)"}))
	r.say("go")
	next[transcript.Approval](r)
}

func TestADenialCanSayWhatToDoInstead(t *testing.T) {
	r := start(t, modeltest.Calls("shell", args{"command": "npm test"}).Says("ok"))
	r.say("go")
	id := next[transcript.Approval](r).ID
	r.refused(r.do(session.Decide{ApprovalID: id, Choice: transcript.AllowOnce, Message: "but"}), session.BadRequest)
	r.must(r.do(session.Decide{ApprovalID: id, Choice: transcript.Deny, Message: "use pnpm"}))
	r.ends(transcript.Completed)
	r.equal(strings.HasSuffix(r.lastRequest().Last().Text, "who says: use pnpm"), true)
}

// savedRules collects the rules that approvals save.
type savedRules struct {
	host.RuleStore
	saved *[]string
}

func (r savedRules) Allow(rule string) error {
	*r.saved = append(*r.saved, rule)
	return nil
}
