//go:build unix

package e2e

import (
	"net/http"
	"strings"
	"testing"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

func TestAfterCompactionEarlierDeliveriesStandFirstInEveryView(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("channel_send", args{"channel": "builtin.web", "attachments": []string{"one.png"}}).
		Says("An old reply.").Says("The gist.").Answers(parrots))
	w.Configure("[permissions]\nallow = [\"channel_send\"]\n")
	w.Write("one.png", picture(11))
	term := w.StartTUI("--companion", "show me").SeesIdle("An old reply.")
	id, tab := w.Sessions()[0], openPage(t, term.Link()).DecodesImages("11")
	w.DeliverPicture(id, "two.png", 22)
	term.Heighten()

	term.Submit("/compact").Sees("Compacted.")
	term.Submit("go on").Sees("re: go on")
	w.DeliverPicture(id, "new.png", 33)
	order := []string{transcript.EarlierDeliveries, "one.png", "two.png", "The gist.", "new.png"}
	onPage := []string{transcript.EarlierDeliveries, "one.png", "two.png", "was compacted", "new.png"}
	for _, text := range []string{term.ScreenWith(order...), w.Run("sessions", "show", id).Stdout.String()} {
		requireInOrder(t, text, order...)
		if strings.Contains(text, "An old reply.") {
			t.Errorf("what was summarised is still shown:\n%s", text)
		}
	}
	requireInOrder(t, tab.Sees(onPage...).DecodesImages("11 22 33").Value("document.body.innerText"), onPage...)
	if request := string(w.model.Requests()[3].Body); !strings.Contains(request, "The gist.") || strings.Contains(request, "An old reply.") {
		t.Errorf("the model's window did not move: %s", request)
	}

	requireInOrder(t, tab.Reload().Sees(onPage...).DecodesImages("11 22 33").Value("document.body.innerText"), onPage...)
	term.Quit()
	term = w.StartTUI("-c")
	term.Heighten()
	requireInOrder(t, term.ScreenWith(order...), order...)
	requireInOrder(t, w.Run("sessions", "show", id, "--all").Stdout.String(), "one.png", "An old reply.", "two.png", "re: go on")
}

func TestACompactionThatFailsOrIsCancelledLeavesTheHistory(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("An old reply.").Fails(http.StatusBadRequest, "no summaries today").Hangs("Half a summary").Answers(parrots))
	term := w.StartTUI().Submit("/compact").Sees("nothing to compact")
	term.Submit("hello").SeesIdle("An old reply.")
	term.Submit("/compact").SeesIdle("left the history as it was", "An old reply.")

	term.Submit("/compact")
	w.AwaitRequests(3)
	term.Press("Escape").Sees("Compaction cancelled").Submit("go on").Sees("An old reply.", "re: go on")
	requireInOrder(t, string(w.model.Requests()[3].Body), "hello", "An old reply.", "go on")
}

func TestAMessageSentDuringCompactionRunsOnTheSummary(t *testing.T) {
	t.Parallel()
	finish := make(chan struct{})
	w := newWorld(t, model.Says("An old reply.").Waits(finish).Says("The gist.").Answers(parrots))
	w.NewSession("hello")
	term := w.StartTUI("-c").Submit("/compact")
	w.AwaitRequests(2)

	sender := w.Start("send", "-c", "meanwhile").Prints("queued")
	close(finish)
	sender.Exits(0).Prints("re: meanwhile")
	term.Sees("The gist.", "re: meanwhile")
	requireInOrder(t, string(w.model.Requests()[2].Body), "The gist.", "meanwhile")
}

// AwaitRequests waits until the model has been asked n times.
func (w *world) AwaitRequests(n int) {
	w.t.Helper()
	eventually(w.t, func() string {
		if len(w.model.Requests()) < n {
			return "the model was not asked"
		}
		return ""
	})
}

// Heighten makes room for a whole conversation on the screen.
func (term *terminal) Heighten() { term.run("resize-window", "-x", "80", "-y", "50") }
