package tui

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
	"agent/tui/prompt"
)

// writes asks for an approval without starting a process, so it can run on a test's own clock.
func writes(name string) turn { return calls("write", args{"path": name, "content": "text\n"}) }

func TestAnAllowedCommandRuns(t *testing.T) {
	u := startTUI(t, runs("echo $((6*7))"), says("Done."))
	u.Submit("go")
	u.Allow("Run a command", "$ echo $((6*7))", "Allow once", "[ Deny ]")
	u.Sees("✓ shell echo $((6*7))\n  │ 42", "Done.")
	u.Decided(transcript.AllowOnce)
}

func TestEnterAndEscBothDenyAtFirst(t *testing.T) {
	u := startTUI(t, runs("echo one"), runs("echo two"), says("Stopped."))
	u.Submit("go")
	u.Sees("$ echo one", armedHint)
	u.Press(tcell.KeyEnter)
	u.Sees("$ echo two", armedHint)
	u.Press(tcell.KeyEsc)
	u.Sees("⊘ shell echo one · denied", "⊘ shell echo two · denied", "Stopped.")
	u.Decided(transcript.Deny, transcript.Deny)
}

func TestASecondEscInterruptsThoughTheNextApprovalHasCome(t *testing.T) {
	onOwnClock(t, func(u *user) {
		u.Sees("a.txt", armedHint)
		u.Press(tcell.KeyEsc)
		u.Sees("? write b.txt")
		u.Press(tcell.KeyEsc)
		u.Sees("⊘ write a.txt · denied", "⊘ write b.txt · interrupted", idleHint)
	}, writes("a.txt"), writes("b.txt"), says("Not said."))
}

func TestAllowingForTheSessionShowsTheRuleAndAsksNoMore(t *testing.T) {
	u := startTUI(t, runs("echo one"), runs("echo one"), says("Done."))
	u.Submit("go")
	u.Sees("shell(echo one)", armedHint)
	u.Press(tcell.KeyRight, tcell.KeyRight)
	u.Sees("[ This session ]", "Allows for this session: shell(echo one)")
	u.Press(tcell.KeyEnter)
	u.Sees("Done.")
	u.Decided(transcript.AllowSession)
}

func TestTypingAsAnApprovalAppearsAllGoesToTheDraft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := make(chan struct{})
		u := prepare(t, after(gate, writes("a.txt"))).Start()
		u.Submit("go")
		u.Type("yes nd")
		close(gate)
		u.Sees("+text", "Pause typing to answer")
		u.Press(tcell.KeyLeft, tcell.KeyLeft, tcell.KeyEsc)
		u.Submit("a")
		u.Sees("1 queued", "› yes and")
		u.Sees(armedHint)
		u.Decided()
	})
}

func TestASentenceOrAPasteAfterAPauseNeverAllows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := prepare(t, writes("a.txt"), stalls("Stopped.")).Start()
		u.Submit("go")
		u.Sees(armedHint)
		u.Press(tcell.KeyRight)
		u.Sees("[ Allow once ]")
		u.Type("yes and")
		u.Sees("Pause typing to answer")
		u.Sees("Tab to answer")
		u.Paste("\t\ry\r")
		u.HasDraft("yes and\t\ny\n")
		u.Sees("Pause typing to answer")
		u.Decided()
		u.Sees("Tab to answer")
		u.Press(tcell.KeyTab)
		u.Sees("[ Deny ]")
		u.Press(tcell.KeyEnter)
		u.Sees("Stopped.", "› yes and")
		u.Decided(transcript.Deny)
	})
}

func TestEditingADraftAfterAPauseNeverAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := prepare(t, writes("a.txt")).Start()
		u.Submit("go")
		u.Sees(armedHint)
		u.Type("do not run that")
		u.Sees("Tab to answer")
		u.Press(tcell.KeyRight, tcell.KeyEnter)
		u.Sees("1 queued", "› do not run that")
		u.Decided()
	})
}

func TestAnApprovalIsArmedAtOnceForAUserWhoIsNotTyping(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := prepare(t, writes("a.txt"))
		u.options.Prompt = "go"
		if p := u.Start().Sees("Allow once"); !strings.Contains(p.String(), armedHint) {
			t.Errorf("the first frame is not armed:\n%s", p)
		}
	})
}

func TestAHeldKeyAnswersOneApprovalAndSendsNoDraft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := prepare(t, writes("a.txt"), writes("b.txt")).Start()
		u.Submit("go")
		u.Type("a draft")
		u.Sees("Tab to answer")
		u.Press(tcell.KeyTab)
		u.Allow("a.txt")
		for range 20 {
			time.Sleep(prompt.RepeatGap / 4) // on the test's own clock
			u.Press(tcell.KeyEnter)
		}
		u.Sees("? write b.txt", "Tab to answer", "› a draft")
		u.Decided(transcript.AllowOnce)
		u.HasDraft("a draft")
	})
}

func TestAllOfALongCommandCanBeReadWithItsControls(t *testing.T) {
	var command strings.Builder
	for i := range 60 {
		fmt.Fprintf(&command, "echo step %d\n", i)
	}
	u := startTUI(t, runs(command.String()+"echo [red]\x1b[2K\u202e\u200b\r\necho last"))
	u.Submit("go")
	u.Sees("$ echo step 0", "More below", armedHint)
	for range 8 {
		u.Press(tcell.KeyPgDn)
	}
	u.Sees("Run a command", "echo [red]␛[2K<U+202E><U+200B>␍", "echo last", "More above", "[ Deny ]")
}

func TestAnEditIsApprovedByItsDiff(t *testing.T) {
	u := startTUI(t, calls("edit", args{"path": "a.txt", "old_string": "two", "new_string": "2"}), says("Done."))
	u.WriteFile("a.txt", "one\ntwo\nthree\n")
	u.Submit("go")
	u.Allow("Edit a.txt", " one", "-two", "+2")
	u.Sees("✓ edit a.txt · +1 -1\n  │ 2 -two\n  │ 2 +2\n")
}

func TestFocusAndScrollReturnAfterAnApproval(t *testing.T) {
	gate := make(chan struct{})
	u := startTUI(t, says(numbered(80)), after(gate, writes("a.txt")), says("Done."))
	u.Submit("count")
	u.Sees("line 80", idleHint)
	u.Submit("go")
	u.Sees("› go", "Working")
	u.Press(tcell.KeyPgUp, tcell.KeyF6)
	top := u.Sees("More below", "F6 to return").rows[0]
	close(gate)
	u.Sees("a.txt", "Tab to answer")
	u.Press(tcell.KeyTab, tcell.KeyCtrlA)
	u.SeesNo("Allow once")
	if p := u.Sees("F6 to return"); p.rows[0] != top {
		t.Errorf("the view began with %q, and is now:\n%s", top, p)
	}
}
