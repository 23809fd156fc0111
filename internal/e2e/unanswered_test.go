//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"syscall"
	"testing"

	model "agent/internal/model/modeltest"
)

// requireInterruption requires the last request to go on from the one before it with
// word of an interruption, and then the next message by itself.
func requireInterruption(t *testing.T, w *world, next string) {
	t.Helper()
	requests := w.model.Requests()
	before, after := requests[len(requests)-2], requests[len(requests)-1]
	equal(t, "the number of messages", len(after.Messages), len(before.Messages)+2)
	requireSameBeginning(t, before, after)
	mentions(t, after.Messages[len(before.Messages)].Text, "interrupted")
	equal(t, "the last message", after.Last().Text, next)
}

func TestAMessageThatAKillLeftUnansweredIsNotJoinedToTheNext(t *testing.T) {
	forEachVendor(t, func(t *testing.T, v vendor) {
		w := vendorWorld(t, model.Hangs("").Says("Hi.").Says("Welcome."))
		killed := w.Start("send", "-m", v.name(), "delete the old files")
		w.AwaitRequests(1)
		killed.Kill()
		w.Ask(v, "say hi")
		requireInterruption(t, w, "say hi")
		before := w.LastRequest()
		w.Ask(v, "thanks")
		requireSameBeginning(t, before, w.LastRequest())
	})
}

func TestTheModelIsToldOfEveryTurnThatEndedWithoutItsAnswer(t *testing.T) {
	for name, c := range map[string]struct {
		script model.Script
		// hangsAt is the request during which the run is interrupted, if it does not fail.
		hangsAt int
	}{
		"an interrupt":                 {model.Hangs(""), 1},
		"an interrupt while reasoning": {model.Then(model.Step{Reasoning: "Which files?", Hang: true}), 1},
		"an interrupt after a call":    {model.Calls("glob", args{"pattern": "*"}).Hangs(""), 2},
		"a failure":                    {model.Fails(http.StatusBadRequest, "no"), 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, c.script.Says("Hi."))
			run := w.Start("send", "delete the old files")
			if c.hangsAt == 0 {
				run.Exits(1)
			} else {
				w.AwaitRequests(c.hangsAt)
				run.Signal(syscall.SIGINT).Exits(130)
			}
			w.Run("send", "-c", "say hi")
			requireInterruption(t, w, "say hi")
		})
	}
}

func TestEscBeforeAnyReplyIsToldToTheModelAndToTheSummariser(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Hangs("").Says("Hello there.").Says("The gist."))
	term := w.StartTUI().Submit("delete the old files")
	w.AwaitRequests(1)
	term.Press("Escape").Sees("Interrupted").Submit("say hi").SeesIdle("Hello there.")
	requireInterruption(t, w, "say hi")
	term.Submit("/compact").Sees("Compacted.")
	requireInOrder(t, w.LastRequest().Last().Text, "delete the old files", "interrupted", "say hi")
}

func TestMessagesThatJoinARunTogetherAreNotCalledInterrupted(t *testing.T) {
	t.Parallel()
	typed := make(chan struct{})
	w := newWorld(t, model.Waits(typed).Calls("glob", args{"pattern": "*"}).Says("All done."))
	term := w.StartTUI().Submit("look around")
	w.AwaitRequests(1)
	term.Submit("also this").Sees("also this").Submit("and that")
	id := w.Sessions()[0]
	waitForText(t, func() string { return fmt.Sprint(w.Journal(id)) }, "and that")
	close(typed)
	term.Sees("All done.")
	equal(t, "the last message", w.LastRequest().Last().Text, "also this\n\nand that")
	omits(t, fmt.Sprint(w.LastRequest().Messages[1:]), "interrupted")
}
