//go:build unix

package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// ModelGotPictures requires the latest request to end in this text and picture(width) for each width.
func (w *world) ModelGotPictures(text string, widths ...int) {
	w.t.Helper()
	requests := w.model.Requests()
	last := requests[len(requests)-1].Last()
	waitForText(w.t, func() string { return last.Text }, text)
	equal(w.t, "the number of images", len(last.Images), len(widths))
	for i, width := range widths {
		equal(w.t, "an image", string(last.Images[i]), string(picture(width)))
	}
}

func TestThePageSendsPastedDroppedAndPickedFilesOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("A grey bar.").Says("Two more."))
	w.Write("picked.png", picture(33))
	pdf := []byte("%PDF-1.4\n%%EOF\n")

	tab := w.OpenCompanion().Paste("pasted.png", picture(11)).Previews("11")
	tab.Drop("unwanted.png", picture(99)).Previews("11 99").Click("Remove unwanted.png").Previews("11")
	equal(t, "the number of requests before Enter", len(w.model.Requests()), 0)
	tab.Type(kb.Enter).Sees("A grey bar.").Previews("").DecodesImages("11")
	w.ModelGotPictures("", 11)

	tab.Drop("drawing.png", []byte("<svg xmlns='http://www.w3.org/2000/svg'/>")).Sees("drawing.png is an SVG").Counts("#attachments li", 0)
	tab.Drop("dropped.png", picture(22)).Pick(filepath.Join(w.dir, "picked.png")).Previews("22 33").Drop("paper.pdf", pdf)
	tab.Type("one").PressShift(kb.Enter).HasDraft("one\n").Submit("two").Sees("Two more.").DecodesImages("11 22 33")
	w.ModelGotPictures("one\ntwo", 22, 33)
	tab.Downloads("paper.pdf", pdf)
}

func TestThePageKeepsADraftForEachSessionAndThroughAReload(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	w.NewSession("First")
	w.NewSession("Second")

	tab := w.OpenCompanion().Sees("re: Second").Paste("kept.png", picture(11)).Previews("11").Type("for the second")
	tab.Click("First").Sees("re: First").HasDraft("").Previews("").Type("for the first")
	tab.Click("Second").HasDraft("for the second").Previews("11")
	tab.Reload().HasDraft("for the second").Sees("kept.png").Submit("").DecodesImages("11").Has(`document.getElementById("status").textContent`, "Done")
	w.ModelGotPictures("for the second", 11)
	tab.Click("First").HasDraft("for the first")
}

// loseOneReceipt lets the next message reach the server, and fails as if its answer had been lost.
const loseOneReceipt = `((plainFetch) => (window.fetch = async (path, init) => {
	const response = await plainFetch(path, init);
	if (!path.endsWith("/messages")) return response;
	window.fetch = plainFetch;
	throw new TypeError("lost");
}, true))(fetch)`

func TestAMessageWhoseReceiptIsLostIsOneTurn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	tab := w.OpenCompanion().Paste("plot.png", picture(11)).Previews("11").Has(loseOneReceipt, "true")

	tab.Submit("once").Sees("re: ").Lacks("cannot be reached").Previews("")
	tab.Submit("twice").Sees("re: twice").Submit("twice").Counts("#entries .assistant", 3)
	equal(t, "the messages", w.Prompts(w.Sessions()[0]), "once|twice|twice")
}

func TestThePageStopsARunAndResumesItsQueue(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Hangs("Half a **thought**").Answers(parrots))
	tab := w.OpenCompanion().Submit("think").Sees("Half a thought", "Working")
	tab.Submit("unwanted").Submit("wanted").Counts("#queue li", 2).Click("Remove from the queue: unwanted").Lacks("unwanted")
	tab.Reload().Sees("Half a thought")

	tab.Click("Stop").Sees("Interrupted", "Stopped", "The queue is paused").Focused("Message")
	equal(t, "the times that the reply is shown", strings.Count(tab.Value("document.body.innerText"), "Half a thought"), 1)
	tab.Click("Resume").Sees("re: wanted", "Done").Lacks("queue").Lacks("Stop")
	equal(t, "the first run's status", only[transcript.Result](w.Journal(w.Sessions()[0]))[0].Status, transcript.Interrupted)
}

func TestThePageAttachesAnImageToTheTerminalsDraft(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("A grey bar."))
	term := w.StartTUI("--companion")
	tab := openPage(t, term.Link()).Sees("In a terminal").Paste("shot.png", picture(44)).Previews("44")

	tab.Click("Attach to terminal").Sees("Attached to the terminal's draft").Previews("")
	term.Sees("shot.png").Submit("what is this").Sees("A grey bar.")
	w.ModelGotPictures("what is this", 44)
	tab.Sees("A grey bar.").DecodesImages("44")
}

func TestThePagePastesSendsAndCopiesOverPlainHTTP(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("```\nmake plot\n```"))
	w.Configure("[companion]\nhosts = [\"" + plainHost + "\"]\n")
	tab := openPage(t, strings.Replace(w.Start("companion", "--no-open").Line(), "127.0.0.1", plainHost, 1))
	tab.Has("[isSecureContext, typeof crypto.randomUUID, typeof navigator.clipboard]", "false,undefined,undefined")

	tab.Paste("shot.png", picture(11)).Previews("11").Submit("how").Sees("make plot", "Done").DecodesImages("11")
	w.ModelGotPictures("how", 11)
	// The button says "Copied" only for a moment, so the page notes its next name.
	const noteName = `(new MutationObserver(() => (window.named ??= ` + nameOf + `(document.activeElement)))
		.observe(document.activeElement, {attributeFilter: ["aria-label"]}), true)`
	tab.PressShift(kb.Tab).Focused("Copy").Has(noteName, "true").Type(kb.Enter).Has("window.named", "Copied")
	tab.Composer().command("Input.dispatchKeyEvent", args{"type": "keyDown", "commands": []string{"paste"}}).HasDraft("make plot\n")
}

func TestThePageSaysWhyAFileCannotBeSentAndKeepsTheDraft(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	w.Configure("[models.\"compat/scripted\"]\nimages = false\n")
	w.Write("huge.png", append(picture(11), make([]byte, 64<<20)...))

	tab := w.OpenCompanion().Composer().Pick(filepath.Join(w.dir, "huge.png")).Sees("huge.png is over the limit").Counts("#attachments li", 0)
	tab.Paste("plot.png", picture(11)).Previews("11").Type("look" + kb.Enter).Sees("compat/scripted").HasDraft("look").Previews("11")
	w.Write("more.png", picture(22))
	tab.Pick(slices.Repeat([]string{filepath.Join(w.dir, "more.png")}, 300)...).Sees("at most 3 files").Previews("11")
	equal(t, "the number of uploads", len(stagedUploads(w)), 1)
	equal(t, "the number of requests", len(w.model.Requests()), 0)
}
