package tui

import (
	"strings"
	"testing"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/tui/prompt"
)

func TestOneKeyAllowsOnceUnlessItBelongsToADraft(t *testing.T) {
	onOwnClock(t, func(u *user) {
		u.Sees("a.txt", "Deny with a message   [ Deny ]   Allow once     This session     Always", "edit(**)", "Ctrl+A to allow once")
		u.Press(tcell.KeyCtrlA)
		for range 20 {
			time.Sleep(prompt.RepeatGap / 4) // a held key, on the test's own clock
			u.Press(tcell.KeyCtrlA)
		}
		u.Type("b")
		u.Sees("? write b.txt", "Tab to answer")
		u.Press(tcell.KeyCtrlA)
		u.Type("a")
		u.HasDraft("ab")
		u.Decided(transcript.AllowOnce)
	}, writes("a.txt"), writes("b.txt"))
}

func TestTheKeysOfBrowsingNeverAnswer(t *testing.T) {
	onOwnClock(t, func(u *user) {
		u.Sees("Hello.", idleHint)
		call(u, session.Say{Text: "write"})
		u.Press(tcell.KeyF6)
		u.Sees("a.txt", "Tab to answer")
		u.Press(tcell.KeyRight, tcell.KeyEnter)
		u.Sees("Pause typing to answer")
		u.Sees("Tab to answer")
		u.Decided()
		u.Press(tcell.KeyTab)
		u.Allow()
		u.Sees("F6 to return", "Done.")
	}, says("Hello."), writes("a.txt"), says("Done."))
}

func TestADenialsMessageHasAFieldOfItsOwn(t *testing.T) {
	onOwnClock(t, func(u *user) {
		u.Type("my draft")
		u.Sees("Tab to answer")
		u.Press(tcell.KeyTab, tcell.KeyLeft, tcell.KeyEnter, tcell.KeyEnter)
		u.Sees("Tell the agent what to do instead", "+text")
		u.Type("Use ")
		u.Press(tcell.KeyEsc, tcell.KeyEsc)
		u.Sees("[ Deny with a message ]", armedHint)
		u.Decided()
		u.Press(tcell.KeyEnter)
		u.Paste("b.txt")
		u.Press(tcell.KeyEnter)
		u.Sees("I will.", "› my draft")
		if got := recorded[transcript.ToolResult](u)[0].Text; !strings.HasSuffix(got, "who says: Use b.txt") {
			t.Errorf("the model was told %q", got)
		}
	}, writes("a.txt"), says("I will."))
}

func TestAMessageOutlivesAnApprovalThatIsAnsweredElsewhere(t *testing.T) {
	onOwnClock(t, func(u *user) {
		u.Sees(armedHint)
		u.Press(tcell.KeyLeft, tcell.KeyEnter)
		u.Type("not yet")
		u.Sees("not yet")
		call(u, session.Decide{ApprovalID: recorded[transcript.Approval](u)[0].ID, Choice: transcript.Deny})
		u.Sees("The approval has closed")
		u.Press(tcell.KeyEnter, tcell.KeyCtrlY)
		u.HasDraft("not yet")
	}, writes("a.txt"), says("Fine."))
}

func TestTheDemoOffersNoAlwaysAndANarrowScreenShowsTheChosenAnswer(t *testing.T) {
	t.Parallel()
	u := prepare(t, writes("a.txt"))
	u.options.Demo, u.options.Prompt = true, "go"
	u.Start().Sees("This session\n", armedHint)
	u.screen.SetSize(24, 9)
	u.Post(tcell.NewEventResize(24, 9))
	u.Press(tcell.KeyRight)
	u.Sees("Create a.txt", "[ Allow once ] 3/4", "edit(**)")
}

func TestRecallingAPromptAndGoingToItsStartAllowsNothing(t *testing.T) {
	onOwnClock(t, func(u *user) {
		u.Sees("a.txt", armedHint)
		u.Press(tcell.KeyUp, tcell.KeyCtrlA)
		u.Type("do not ")
		u.HasDraft("do not go")
		u.Decided()
	}, writes("a.txt"))
}

func TestCtrlAAllowsNothingFromTheTranscriptOrAboveADraft(t *testing.T) {
	onOwnClock(t, func(u *user) {
		u.Sees("Hello.", idleHint)
		call(u, session.Say{Text: "write"})
		u.Press(tcell.KeyF6)
		u.Sees("a.txt", "Tab to answer")
		u.Press(tcell.KeyCtrlA)
		u.Type("b")
		u.Sees("› b", "Tab to answer")
		u.Press(tcell.KeyTab)
		u.Sees("┃ Esc to deny", armedHint)
		u.Press(tcell.KeyCtrlA)
		u.Type("a")
		u.HasDraft("ab")
		u.Decided()
	}, says("Hello."), writes("a.txt"))
}

func TestTheQueueIsEditedWhileAnApprovalWaits(t *testing.T) {
	onOwnClock(t, func(u *user) {
		u.Sees("a.txt", armedHint)
		u.Submit("one")
		u.Submit("two")
		u.Sees("2 queued", armedHint)
		u.PressAlt(tcell.KeyUp)
		u.Sees("❯ next step  › two")
		u.Press(tcell.KeyDelete)
		u.Sees("1 queued · ↑ to edit", armedHint)
		u.Press(tcell.KeyUp)
		u.HasDraft("one")
		u.Decided()
	}, writes("a.txt"))
}
