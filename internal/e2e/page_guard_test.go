//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// pointer is the mouse, resting on one spot of a page.
type pointer struct {
	*page
	x, y float64
}

// PointAt moves the mouse to the middle of a control.
func (p *page) PointAt(label string) pointer {
	p.t.Helper()
	p.Has(`((c) => (c.focus(), true))(`+control(label)+`)`, "true")
	at := decode[[2]float64](p.t, p.Value(`((r) => JSON.stringify([r.x + r.width / 2, r.y + r.height / 2]))(`+control(label)+`.getBoundingClientRect())`))
	p.command("Input.dispatchMouseEvent", args{"type": "mouseMoved", "x": at[0], "y": at[1]})
	return pointer{p, at[0], at[1]}
}

// Clicks presses and releases the button. count is 2 for the second click of a double click.
func (m pointer) Clicks(count int) pointer {
	m.t.Helper()
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		m.command("Input.dispatchMouseEvent", args{"type": kind, "x": m.x, "y": m.y, "button": "left", "clickCount": count})
	}
	return m
}

// IsOver waits until the control is under the mouse.
func (m pointer) IsOver(label string) pointer {
	m.t.Helper()
	m.Has(fmt.Sprintf(`%s(document.elementFromPoint(%v, %v).closest("button")).startsWith(%q)`, nameOf, m.x, m.y, label), "true")
	return m
}

// countWrites counts the page's requests that change something, but for saves of the draft.
const countWrites = `((plainFetch) => (window.writes = 0, window.fetch = (path, init) => {
	if (!["GET", "PUT", undefined].includes(init?.method)) writes++;
	return plainFetch(path, init);
}, true))(fetch)`

// ClicksInVain makes a double click's second click, and requires that it asks nothing of the server.
func (m pointer) ClicksInVain() *page {
	m.t.Helper()
	m.Has(countWrites, "true")
	m.Clicks(2)
	equal(m.t, "the number of requests after the second click", m.Value("writes"), "0")
	return m.page
}

func (w *world) answersGiven() string {
	w.t.Helper()
	var answers []string
	for _, answer := range only[transcript.Answer](w.Journal(w.Sessions()[0])) {
		answers = append(answers, string(answer.Answer))
	}
	return strings.Join(answers, " ")
}

func TestADoubleClickAnswersOnlyThePromptThatWasSeen(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("shell", args{"command": "touch made"}).
		Calls("ask_user", args{"format": "confirm", "question": "Drop the table?"}).
		Calls("ask_user", args{"format": "confirm", "question": "And the backups?"}).Says("Finished."))
	tab := w.OpenCompanion().Submit("go")

	tab.PointAt("Deny").Clicks(1).IsOver("Yes").ClicksInVain()
	yes := tab.Click("Message").PointAt("Message").Clicks(1).PointAt("Yes").Clicks(1)
	tab.Has(`document.querySelector(".asking").innerText.includes("And the backups?")`, "true")
	yes.IsOver("Yes").ClicksInVain().Click("No").Sees("Finished.")
	equal(t, "the answers", w.answersGiven(), "true false")
}

func TestADoubleClickMakesOrTrashesOneSessionAndUndoRestoresIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	first, second := w.NewSession("First"), w.NewSession("Second")
	tab := w.OpenCompanion().Sees("re: Second")

	trash := tab.PointAt("Move Second").Clicks(1)
	tab.Sees("re: First")
	trash.IsOver("Move First").ClicksInVain().Click("Undo").Sees("re: Second").Lacks("Undo")
	w.Lists(second, first)

	create := tab.PointAt("New session").Clicks(1)
	tab.Sees("Nothing here yet")
	create.ClicksInVain()
	equal(t, "the number of sessions", len(w.Sessions()), 3)
}

func TestTrashingARunningSessionAsksFirst(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Hangs("Half"))
	tab := w.OpenCompanion().Submit("think").Sees("Half")
	tab.Click("Move think").Sees("is still running").Click("Cancel").Counts("dialog", 0).Sees("Working").Focused("Move think")
	tab.Click("Move think").Click("Stop and trash").Sees("No sessions yet", "Undo")
	equal(t, "the number of sessions in the trash", len(w.Sessions("--trash")), 1)
}

func TestADoubleClickRemovesOneAttachmentOrQueuedMessage(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Hangs("Half"))
	tab := w.OpenCompanion().Submit("think").Submit("one").Submit("two").Counts("#queue li", 2)
	tab.PointAt("Remove from the queue: two").Clicks(1).IsOver("Remove from the queue: one").ClicksInVain()

	tab.Paste("a.png", picture(11)).Paste("a.png", picture(12)).Previews("11 12")
	remove := tab.PointAt("Remove a.png").Clicks(1)
	tab.Previews("12")
	remove.IsOver("Remove a.png").ClicksInVain().Previews("12")
}

func TestADoubleClickAttachesToTheTerminalOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Seen."))
	term := w.StartTUI("--companion")
	tab := openPage(t, term.Link()).Sees("In a terminal").Paste("shot.png", picture(44)).Previews("44").Has(countWrites, "true")

	tab.Has(`((c) => (c.click(), c.click(), true))(`+control("Attach to terminal")+`)`, "true").Sees("Attached to the terminal's draft")
	equal(t, "the number of requests", tab.Value("writes"), "1")
	term.Sees("shot.png").Submit("look").Sees("Seen.")
	w.ModelGotPictures("look", 44)
}

func TestTheListOfSessionsIsOneStopAndKeepsTheFocus(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	for _, name := range []string{"First", "Second", "Third"} {
		w.NewSession(name)
	}
	tab := w.OpenCompanion().Sees("re: Third").PointAt("New session").page

	tab.Type(kb.Tab).Focused("Third").Type(kb.Tab).Focused("Trash").PressShift(kb.Tab)
	tab.Type(kb.End + kb.ArrowUp + kb.ArrowRight).Focused("Rename Second").Type(kb.Enter + "Other" + kb.Enter).Focused("Rename Other")
	tab.Type(kb.ArrowRight + kb.Enter).Lacks("Other").Focused("First")
	tab.Click("Trash").Click("Delete Other").Click("Delete for ever").Sees("The trash is empty").Focused("Trash")
}

func TestAHastyClickDoesNotAnswerTheNextPrompt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("shell", args{"command": "touch one"}).Calls("shell", args{"command": "touch two"}).Says("Finished."))
	tab := w.OpenCompanion().Submit("go").Sees("$ touch one")
	// Both clicks are made now, and so have the same time however late the second is dispatched.
	tab.Has(`(window.clicks = [0, 200].map((clientX) => new MouseEvent("click", {bubbles: true, cancelable: true, detail: 1, clientX})), true)`, "true")
	tab.Value(control("Deny") + ".dispatchEvent(clicks[0])")
	tab.Has(`document.querySelector(".approving pre")?.textContent`, "$ touch two")
	equal(t, "whether the second click goes ahead", tab.Value(control("Allow once")+".dispatchEvent(clicks[1])"), "false")
	tab.Click("Deny").Sees("Finished.")
	equal(t, "that the second command ran", w.HasFile("two"), false)
}
