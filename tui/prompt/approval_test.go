package prompt

import (
	"errors"
	"testing"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/internal/view"
)

// offering returns an approval that offers rules, and that auto mode would have avoided.
func offering(rules ...string) Request {
	request := approve("a")
	request.Approval.Grants, request.Approval.Modes = rules, []string{"auto"}
	return request
}

func TestAlwaysAndAutoTakeTwoKeysAfterAPause(t *testing.T) {
	for key, answer := range map[tcell.Key]string{tcell.KeyCtrlE: "a allow_always", tcell.KeyCtrlT: "a allow auto"} {
		play(t, func(u *user) {
			u.Type("x")
			u.Sees("Pause typing to answer")
			u.Press(key, tcell.KeyEnter)
			time.Sleep(TypingPause)
			u.state.HasDraft = true
			u.Sees("Tab to answer")
			u.Press(key, tcell.KeyEnter)
			time.Sleep(TypingPause)
			u.Sees("Tab to answer")
			u.Press(tcell.KeyTab, key, tcell.KeyEnter)
			time.Sleep(TypingPause)
			u.state.HasDraft = false
			u.Sees("[ Deny ]", "Rule: shell(make) · Ctrl+E to edit and save", "Switch to auto", "Ctrl+T")
			u.Press(key, key)
			u.Answered()
			u.Press(tcell.KeyEnter)
			u.Answered(answer)
		}, offering("shell(make)"))
	}
}

func TestASentenceAfterChoosingAutoSwitchesNothing(t *testing.T) {
	play(t, func(u *user) {
		u.Sees()
		u.Press(tcell.KeyCtrlT)
		u.Sees("[ Switch to auto ]", "Remembered for this workspace")
		u.Type("no")
		time.Sleep(TypingPause)
		u.Sees("[ Deny ]")
	}, offering("shell(make)"))
}

func TestEachRuleIsEditedAndARefusalIsShownBesideThem(t *testing.T) {
	play(t, func(u *user) {
		u.Sees()
		u.Press(tcell.KeyCtrlE)
		u.Paste(" *")
		u.Press(tcell.KeyTab, tcell.KeyCtrlE, tcell.KeyCtrlU)
		u.refusal = errors.New("it would not allow this call")
		u.Press(tcell.KeyEnter)
		u.Sees("› shell(make *)", "✗ it would not allow this call", "Enter to save for this workspace")
		u.refusal = nil
		time.Sleep(RepeatGap)
		u.Type("shell(git *)")
		u.Press(tcell.KeyEnter)
		u.Answered("a allow_always shell(make *); shell(git *)")
	}, offering("shell(make)", "shell(git add *)"))
}

func TestEscDiscardsAnEditOfTheRuleAndTheSessionsRuleIsEditedAboveADraft(t *testing.T) {
	play(t, func(u *user) {
		u.Sees()
		u.Press(tcell.KeyCtrlE)
		u.Type(" all")
		u.Press(tcell.KeyEsc)
		time.Sleep(RepeatGap)
		u.state.HasDraft = true
		u.Sees("Rule: shell(make)", "Tab to answer")
		u.Press(tcell.KeyTab, tcell.KeyRight, tcell.KeyRight, tcell.KeyCtrlE)
		u.Type(" *")
		u.Sees("Enter to allow for this session")
		u.Press(tcell.KeyEnter)
		u.Answered("a allow_session shell(make *)")
	}, offering("shell(make)"))
}

func TestAKeyForAnApprovalThatHasJustClosedDoesNotAnswerTheNext(t *testing.T) {
	play(t, func(u *user) {
		u.Sees("Run a")
		u.Offer([]Request{approve("b")})
		u.Sees("Run b")
		u.Press(tcell.KeyCtrlA)
		u.Answered()
		time.Sleep(RepeatGap)
		u.Sees("Run b")
		u.Press(tcell.KeyCtrlA)
		u.Answered("b allow")
	}, approve("a"))
}

func TestAHostIsAllowedForTheSessionAndLeavingTheSandboxOnlyOnce(t *testing.T) {
	host, outside := approve("a"), approve("b")
	host.Approval.Host, host.Approval.Grants, outside.Approval.Unsandboxed = "go.dev:443", []string{"network(go.dev)"}, true
	play(t, func(u *user) {
		u.Sees("[ Deny ]   This session     Always", "network(go.dev)", "Ctrl+A for this session")
		u.Press(tcell.KeyRight, tcell.KeyEnter)
		time.Sleep(RepeatGap)
		u.Sees(view.UnsandboxedWarning)
		u.Press(tcell.KeyRight, tcell.KeyRight)
		u.Sees("[ Deny with a message ]")
		u.Answered("a allow_session")
	}, host, outside)
}
