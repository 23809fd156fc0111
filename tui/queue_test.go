package tui

import (
	"strings"
	"testing"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
)

func (u *user) Queue(text string) {
	u.Type(text)
	u.Press(tcell.KeyTab)
}

func TestEnterSteersAndTabWaits(t *testing.T) {
	gate := make(chan struct{})
	u := startTUI(t, after(gate, calls("glob", args{"pattern": "*"})), says("Steered."), says("Afterwards."))
	u.Submit("go")
	u.Sees("Enter steers at its next step · Tab queues for the end")
	u.Queue("later")
	u.Submit("now")
	u.Sees("at the end › later", "next step  › now")
	close(gate)
	u.Sees("Afterwards.")
	steers, runs := recorded[transcript.Steer](u), recorded[transcript.User](u)
	if len(steers) != 1 || steers[0].Text != "now" || len(runs) != 2 || runs[1].Text != "later" {
		t.Errorf("steered by %+v, ran %+v", steers, runs)
	}
}

func TestAnyQueuedMessageIsSwitchedWithdrawnOrEdited(t *testing.T) {
	u := startTUI(t, stalls("Thinking"))
	u.Submit("go")
	u.Sees("Thinking")
	for _, text := range []string{"one", "two", "three", "four"} {
		u.Queue(text)
	}
	u.Type("unsent")
	u.Sees("4 queued", "› unsent")
	u.PressAlt(tcell.KeyUp)
	u.Press(tcell.KeyUp, tcell.KeyUp, tcell.KeyUp)
	u.Sees("❯ at the end › one")
	u.Press(tcell.KeyTab)
	u.Sees("4 queued", "❯ next step  › one")
	u.Press(tcell.KeyUp, tcell.KeyDelete)
	u.Sees("3 queued", "Withdrawn.")
	u.SeesNo("four")
	u.PressAlt(tcell.KeyUp)
	u.Press(tcell.KeyUp, tcell.KeyUp, tcell.KeyEnter)
	u.Sees("2 queued")
	u.HasDraft("two")
	u.Queue(" and a half")
	u.Sees("at the end › two and a half")
	u.SeesDraft("unsent")
}

func TestAKeyForAMessageThatHasLeftTheQueueSendsNothing(t *testing.T) {
	gate := make(chan struct{})
	u := startTUI(t, after(gate, says("First.")), says("Second."))
	u.Submit("go")
	u.Submit("next")
	u.Type("unsent")
	u.Sees("1 queued")
	u.PressAlt(tcell.KeyUp)
	u.Sees("Enter edits")
	close(gate)
	u.Sees("Second.")
	u.Press(tcell.KeyEnter)
	u.Sees("That message has left the queue")
	u.HasDraft("unsent")
}

func TestTabFromADraftReachesAnApprovalAndQueuesNothing(t *testing.T) {
	gate := make(chan struct{})
	u := startTUI(t, after(gate, runs("echo hi")), says("Ran."))
	u.Submit("go")
	u.Type("unsent")
	u.HasDraft("unsent")
	close(gate)
	u.Sees("echo hi", "Tab to")
	u.Press(tcell.KeyTab)
	u.Allow()
	u.Sees("Ran.")
	u.HasDraft("unsent")
}

func TestADraftDuringARunLeavesTheStatusLineItsSetting(t *testing.T) {
	u := startTUI(t, stalls("Thinking"))
	u.Submit("go")
	u.Sees("Thinking")
	u.Type("unsent")
	if p := u.Sees("Esc to interrupt", "[ask] Enter steers · Tab queues", "test/script"); strings.Count(p.String(), "Working") != 1 {
		t.Errorf("the activity is not shown once:\n%s", p)
	}
}
