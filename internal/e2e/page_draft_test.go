//go:build unix

package e2e

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	model "agent/internal/model/modeltest"
)

// SavesDraft waits until the data folder holds the texts, in a file that has been renamed into place.
func (w *world) SavesDraft(texts ...string) {
	w.t.Helper()
	for _, text := range texts {
		eventually(w.t, func() string {
			if !slices.ContainsFunc(w.FilesHolding(text), func(path string) bool { return filepath.Ext(path) != ".tmp" }) {
				return "no file holds " + text
			}
			return ""
		})
	}
}

func TestADraftAndItsFilesOutlastTheServerAndGoWithTheirSession(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	older := w.NewSession("Older")
	w.NewSession("Newer")
	server := w.Start("companion", "--no-open")
	tab := openPage(t, server.Line()).Click("Older").Sees("re: Older").Paste("kept.png", picture(11)).Previews("11").Type("half a thought")
	w.SavesDraft("half a thought")
	server.Kill()
	lastWeek := time.Now().AddDate(0, 0, -7)
	check(t, os.Chtimes(stagedUploads(w)[0], lastWeek, lastWeek))

	tab = tab.NewTab(w.Start("companion", "--no-open").Line()).Sees("re: Older").HasDraft("half a thought").Previews("11")
	tab.Submit("").Sees("re: half a thought").Has(`document.getElementById("status").textContent`, "Done")
	w.ModelGotPictures("half a thought", 11)

	tab.Type("never sent")
	w.SavesDraft("never sent")
	tab.Click("Newer").Sees("Draft")
	w.Run("sessions", "trash", older)
	tab.Click("Trash").Click("Delete Older").Click("Delete for ever").Sees("The trash is empty").Counts("dialog", 0)
	equal(t, "the files that hold the draft", strings.Join(w.FilesHolding("never sent"), " "), "")
}

func TestAnExpiredPageLeavesItsDraftInView(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	server := w.Start("companion", "--no-open")
	address, err := url.Parse(server.Line())
	check(t, err)
	tab := openPage(t, server.Line()).Sees("No sessions yet").Composer().Type("the first words")
	w.SavesDraft("the first words")
	server.Signal(syscall.SIGTERM).Exits(0)
	tab.Sees("Reconnecting").Type(" and more")

	link := w.Start("companion", "--no-open", "--port", address.Port()).Line()
	const shown = `((box) => box.checkVisibility() && box.value)(document.querySelector("#text"))`
	tab.Sees("This link has expired").Has(shown, "the first words and more")
	tab.Reload().Sees("This link has expired").Has(shown, "the first words and more")
	tab.NewTab(link).HasDraft("the first words")
}

func TestADraftKeepsATerminalsEmptySession(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	term := w.StartTUI("--companion")
	tab := openPage(t, term.Link()).Sees("In a terminal").Paste("kept.png", picture(11)).Previews("11").Type("for later")
	w.SavesDraft("for later")
	term.Type("typed and erased").Sees("typed and erased")
	w.SavesDraft("typed and erased")
	term.Press("C-u").Lacks("typed and erased").Quit()

	tab.NewTab(w.Start("companion", "--no-open").Line()).HasDraft("for later").Previews("11")
}

func TestTwoTabsThatWriteAtOnceLoseNoWords(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	w.NewSession("hello")
	link := w.Start("companion", "--no-open").Line()
	tun := newTunnel(t, link)
	away := openPage(t, tun.Link).Sees("re: hello")
	tun.SetDown(true)
	away.Sees("Reconnecting").Composer().Type("from afar")
	away.NewTab(link).Sees("re: hello").Composer().Type("from here")
	w.SavesDraft("from here")

	tun.SetDown(false)
	away.Front().HasDraft("from here\nfrom afar")
}

func TestThePageSeesThatAMessageArrivedThoughItsAnswerWasLost(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.NewSession("hello")
	tun := newTunnel(t, w.Start("companion", "--no-open").Line())
	tab := openPage(t, tun.Link).Sees("re: hello").Composer().Type("deploy")
	resume := tun.Stall()
	defer resume()

	tab.Type(kb.Enter).Sees("Sending…")
	waitForText(t, func() string { return w.Prompts(id) }, "deploy")
	tun.SetDown(true)
	resume()
	tab.Sees("cannot be reached").HasDraft("deploy")
	tun.SetDown(false)
	tab.Sees("re: deploy").HasDraft("").Lacks("cannot be reached")
	tab.Submit("deploy").Counts("#entries .assistant", 3)
	equal(t, "the messages", w.Prompts(id), "hello|deploy|deploy")
}

// loseAnswers lets messages reach the server, and fails every request about them until `mend()`.
const loseAnswers = `((plainFetch) => (window.mend = () => (window.fetch = plainFetch), window.fetch = async (path, init) => {
	const response = await plainFetch(path, init);
	if (path.includes("/messages")) throw new TypeError("lost");
	return response;
}, true))(fetch)`

func TestAnEditedRetryOfAMessageThatArrivedIsNoSecondTurn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.NewSession("hello")
	tab := w.OpenCompanion().Sees("re: hello").Has(loseAnswers, "true").Composer().Type("deploy"+kb.Enter).Sees("cannot be reached", "re: deploy")

	tab.Type(kb.Home + "do ").Value(`(mend(), document.querySelector("#send").click())`)
	tab.Sees("Your message had arrived").HasDraft("do deploy").Lacks("cannot be reached")
	equal(t, "the messages", w.Prompts(id), "hello|deploy")
}

const unsentAnswer = `document.querySelector("[aria-label='Unsent answer']")?.value`

func TestAnAnswerOutlastsAReloadAndItsQuestion(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("ask_user", args{"format": "text", "question": "What is it called?"}).Answers(parrots))
	link := w.Start("companion", "--no-open").Line()
	tab := openPage(t, link).Submit("name it").Sees("What is it called?").Type("a draft").Click("Your answer").Type("Ada")
	tab.Reload().Focused("Your answer").Type(" To").Has(`document.activeElement.value`, "Ada To")

	// A stop closes the question as a timeout does, but at a moment that the test chooses.
	newAPI(t, link).Gives("", "POST", "/api/sessions/"+w.Sessions()[0]+"/stop", "")
	tab.Counts(".asking", 0).Type("ols"+kb.Enter).Has(unsentAnswer, "Ada Tools\n").HasDraft("a draft")
	tab.Reload().Has(unsentAnswer, "Ada Tools\n").Click("Add to the message").HasDraft("a draft\nAda Tools\n").Has(unsentAnswer, "undefined")
	equal(t, "the messages", w.Prompts(w.Sessions()[0]), "name it")
}

func TestNoKeyMeantForAQuestionSendsTheDraft(t *testing.T) {
	t.Parallel()
	next := make(chan struct{})
	w := newWorld(t, model.Calls("ask_user", args{"format": "text", "question": "First name?"}).
		Waits(next).Calls("ask_user", args{"format": "text", "question": "Last name?"}).Says("Noted."))
	tab := w.OpenCompanion().Submit("ask").Sees("First name?").Type("a draft").Click("Your answer").Type("Ada"+kb.Enter).Counts(".asking", 0)

	held := args{"type": "keyDown", "key": "Enter", "code": "Enter", "text": "\r", "windowsVirtualKeyCode": 13, "autoRepeat": true}
	tab.Has(countWrites, "true").command("Input.dispatchKeyEvent", held).command("Input.dispatchKeyEvent", held).Type(kb.Enter)
	equal(t, "the number of requests", tab.Value("writes"), "0")
	close(next)
	tab.Sees("Last name?").Focused("Your answer").Type("Lovelace" + kb.Enter).Sees("Noted.").HasDraft("a draft")
	equal(t, "the answers", w.answersGiven(), `"Ada" "Lovelace"`)
}

func TestACorruptImageIsRefusedAsItIsAttached(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	w.OpenCompanion().Paste("cut.png", picture(300)[:60]).Sees("cut.png", "does not decode").Counts("#attachments li", 0)
	equal(t, "the number of uploads", len(stagedUploads(w)), 0)
}

// holdPosts keeps the page's POST requests back until `release()`.
const holdPosts = `((plainFetch, held) => (window.release = held.resolve, window.fetch = async (path, init) => {
	if (init?.method === "POST") await held.promise;
	return plainFetch(path, init);
}, true))(fetch, Promise.withResolvers())`

func TestWhatIsTypedWhileASessionIsMadeGoesToThatSession(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	w.NewSession("Older")
	tab := w.OpenCompanion().Sees("re: Older").Has(holdPosts, "true").Click("New session").Type("the first")
	tab.Has(`(release(), true)`, "true").Sees("Nothing here yet").Type(" words").HasDraft("the first words")
	tab.Click("Older").Sees("re: Older").HasDraft("")
}

func TestWhatIsRewrittenDuringASlowSendStays(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	w.NewSession("hello")
	tab := w.OpenCompanion().Sees("re: hello").Has(holdPosts, "true").Composer().Type("do it" + kb.Enter).Sees("Sending…")
	tab.Type(strings.Repeat(kb.Backspace, 3)).Has(`(release(), true)`, "true").Sees("re: do it", "Your message had arrived").HasDraft("do")
}
