package tui

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/internal/session"
	"agent/internal/transcript"
)

const planHint = "Enter to choose"

// afterPlan runs steps once a first reply in plan mode has ended. The workspace has no sandbox.
func afterPlan(t *testing.T, steps func(u *user), turns ...turn) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		u := prepare(t, append([]turn{says("The plan.")}, turns...)...)
		call(u, session.SetMode{Mode: session.Planning})
		u.Start().Submit("plan it")
		u.Sees("The plan.", "[ Go on planning ]", planHint)
		steps(u)
	})
}

func TestAPlanIsCarriedOutWithApprovals(t *testing.T) {
	afterPlan(t, func(u *user) {
		u.SeesNo("in auto")
		u.Press(tcell.KeyRight, tcell.KeyEnter, tcell.KeyEnter)
		u.Sees("[ask]", "› Carry out the plan.", "a.txt", armedHint)
		u.SeesNo("Go on planning")
		u.Decided()
	}, writes("a.txt"))
}

func TestTypingAfterAPlanGoesOnPlanning(t *testing.T) {
	afterPlan(t, func(u *user) {
		u.Press(tcell.KeyRight)
		u.Type("shortr")
		u.Sees("Send your message to go on planning")
		u.Press(tcell.KeyLeft)
		u.Submit("e")
		u.Press(tcell.KeyRight, tcell.KeyEnter)
		u.Sees("› shorter", "A shorter plan.", "[plan", "[ Go on planning ]")
		u.Press(tcell.KeyEnter)
		u.SeesNo("Go on planning")
		if sent := recorded[transcript.User](u); len(sent) != 2 || u.session.Mode() != session.Planning {
			t.Errorf("the mode is %s, after the messages %+v", u.session.Mode(), sent)
		}
	}, says("A shorter plan."))
}

func TestThePlansChoiceOutlastsTheTerminalButFollowsNoFailure(t *testing.T) {
	afterPlan(t, func(u *user) {
		u.cancel()
		u.must(u.Ends())
		u.Start().Sees("[ Go on planning ]")
		u.Submit("again")
		u.Sees("no reply", idleHint)
		u.SeesNo("Go on planning")
	}, fails("no reply"))
}

func TestShiftTabPassesOverAutoWhereThereIsNoSandbox(t *testing.T) {
	u := startTUI(t)
	u.Press(tcell.KeyBacktab, tcell.KeyBacktab, tcell.KeyBacktab)
	u.Sees("Auto mode needs a sandbox", "[ask]")
	u.Press(tcell.KeyBacktab)
	u.Sees("[accept edits]")
	u.SeesNo("Auto mode")
}

func TestAModeAnswersAnOpenApprovalOnceItHasSettled(t *testing.T) {
	onOwnClock(t, func(u *user) {
		u.Sees("a.txt", armedHint)
		for _, label := range []string{"[accept edits]", "[plan", "[ask]"} {
			u.Press(tcell.KeyBacktab)
			u.Sees(label)
			time.Sleep(time.Second) // on the test's own clock
		}
		time.Sleep(time.Minute)
		u.Decided()
		u.Press(tcell.KeyBacktab)
		u.Sees("✓ write a.txt", "Done.")
		u.Decided(transcript.AllowOnce)
	}, writes("a.txt"), says("Done."))
}

func TestAnEditedRuleIsCheckedAndSaved(t *testing.T) {
	onOwnClock(t, func(u *user) {
		u.Sees("Rule: edit(**)", armedHint)
		u.Press(tcell.KeyCtrlE, tcell.KeyBackspace)
		u.Submit(".go")
		u.Sees("✗ edit(*.go) would not allow this call")
		u.Press(tcell.KeyBackspace, tcell.KeyBackspace)
		u.Submit("txt")
		u.Sees("✓ write b.txt", "? write c.go")
		if len(u.rules) != 1 || u.rules[0].Text != "edit(*.txt)" {
			t.Errorf("the saved rules are %+v", u.rules)
		}
	}, writes("a.txt"), writes("b.txt"), writes("c.go"))
}
