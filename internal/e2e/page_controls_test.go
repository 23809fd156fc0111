//go:build unix

package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

const pricedModel = "[models.\"compat/priced\"]\ncontext_window = 100000\nprice = { input = 10, output = 30 }\n"

// HasSetting waits until the buttons below the composer have these names.
func (p *page) HasSetting(mode, modelName, effort string) *page {
	p.t.Helper()
	return p.Has(`[...document.querySelectorAll("#settings:not(.unknown) button")].map((b) => b.ariaLabel).join()`,
		"Mode: "+mode+",Model: "+modelName+",Effort: "+effort)
}

// Dismiss closes the dialog on top, and waits until so many are left.
func (p *page) Dismiss(left int) *page {
	p.t.Helper()
	return p.Type(kb.Escape).Counts("dialog.sheet", left)
}

// ClickOnTop clicks the button of that name in the dialog that was opened last.
func (p *page) ClickOnTop(name string) *page {
	p.t.Helper()
	return p.Has(`((b) => (b.focus(), b.click(), true))([...document.querySelectorAll("dialog.sheet:last-of-type button")]
		.find((b) => b.textContent === "`+name+`"))`, "true")
}

func TestThePageAndTheTerminalShareTheModelAndTheEffort(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Hello back."))
	w.Configure(pricedModel)
	term := w.StartTUI("--companion")
	tab := openPage(t, term.Link()).WithAxe().HasSetting("Ask", "compat/scripted", "default")

	term.Press("BTab").Sees("accept edits")
	tab.HasSetting("Accept edits", "compat/scripted", "default")
	tab.Click("Mode:").Sees("This page cannot approve calls").Click("Plan").IsAccessible("a locked mode").Dismiss(0).Focused("Mode: Accept edits")

	tab.Submit("/model").Sees("100K · $10.00 / $30.00").Focused("Search").IsAccessible("the models")
	tab.Type("pri"+kb.Enter).HasSetting("Accept edits", "compat/priced", "default").Focused("Message")
	term.Sees("From here on: model compat/priced").Lacks("scripted")
	tab.Click("Effort").Focused("default").IsAccessible("the efforts").Click("high").HasSetting("Accept edits", "compat/priced", "high")
	term.Sees("priced (high)")
	tab.Submit("hello").Sees("Hello back.")
	equal(t, "the model", w.model.LastRequest().Model, "priced")

	tab.Click("Model").Focused("Search").Type("nowhere/x"+kb.Enter).Sees("as typed").Counts(".sheet .problem:not(:empty)", 1).Dismiss(0)
	tab.Click("Model").Focused("Search").Type("compat/typed"+kb.Enter).HasSetting("Accept edits", "compat/typed", "high")
	term.Submit("/effort low")
	tab.HasSetting("Accept edits", "compat/typed", "low")
	tab.Composer().Type("/effort huge"+kb.Enter).Counts("#composer-problem:not(:empty)", 1).HasDraft("/effort huge")
	equal(t, "the requests", len(w.model.Requests()), 1)
}

func TestAModeChosenOnThePageHoldsAndSettlesAnApproval(t *testing.T) {
	t.Parallel()
	write := func(name string) args { return args{"path": name, "content": "text\n"} }
	w := newWorld(t, model.Calls("write", write("planned.txt")).Says("Planned.").
		Calls("write", write("asked.txt")).Says("Written.").Calls("write", write("later.txt")).Says("Again."))
	tab := w.OpenCompanion().WithAxe().HasSetting("Ask", "compat/scripted", "default")

	tab.Click("Mode:").Focused("Ask").IsAccessible("the modes").Type(kb.ArrowDown+kb.ArrowDown+kb.Enter).HasSetting("Plan", "compat/scripted", "default")
	tab.Submit("plan").Sees("Planned.").Submit("/mode ask").HasSetting("Ask", "compat/scripted", "default")
	tab.Submit("write").Sees("Needs approval").Click("Mode:").Click("Accept edits").SeesIdle("Written.")
	tab.Submit("more").Sees("Again.").HasSetting("Accept edits", "compat/scripted", "default")
	written, _ := filepath.Glob(filepath.Join(w.dir, "*.txt"))
	equal(t, "the files", strings.ReplaceAll(strings.Join(written, " "), w.dir+"/", ""), "asked.txt later.txt")
	equal(t, "the approvals", len(only[transcript.Approval](w.Journal(w.Sessions()[0]))), 1)
}

func TestAVisitorsSessionSaysWhyItHasNoControls(t *testing.T) {
	w := guestWorld(t, supportOnly)
	desk := w.OpenDesk()
	desk.Caller("support").Enters("").Writes("hello")
	path := "/api/sessions/" + w.IdleVisitorsSession()
	for _, request := range [][3]string{
		{"PUT", "/setting/model", `{"name":"compat/other"}`}, {"PUT", "/setting/effort", `{"name":"low"}`}, {"PUT", "/setting/mode", `{"name":"auto"}`},
		{"POST", "/compact", ""}, {"POST", "/commands/StartCompaction", ""}, {"GET", "/rewind", ""},
	} {
		status, body := desk.owner.Do(request[0], path+request[1], request[2])
		if status != http.StatusConflict || !strings.Contains(body, "you can only watch") {
			t.Errorf("%s gets %d: %s", request[1], status, body)
		}
	}
}

func TestThePageCompactsAndEitherScreenCancels(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("An old reply.").Hangs("Half").Hangs("Half").Hangs("Half").
		Fails(http.StatusBadRequest, "no summaries today").Says("The gist.").Answers(parrots))
	term := w.StartTUI("--companion")
	tab := openPage(t, term.Link()).WithAxe().Sees("Idle").Click("Compact").Sees("Compact the conversation?").Click("Compact").Sees("nothing to compact").Click("Cancel")
	tab.Submit("hello").Sees("An old reply.", "Done")
	const ended = "#compaction[hidden]"

	tab.Submit("/compact").Has("document.title.split(' ')[0]", "Compacting").IsAccessible("a compaction")
	w.AwaitRequests(2)
	term.Sees("Compacting")
	tab.Click("Cancel the compaction").Sees("Compaction cancelled").Counts(ended, 1).Focused("Message")
	term.Lacks("Compacting").Submit("/compact")
	w.AwaitRequests(3)
	tab.Click("Cancel the compaction").Counts(ended, 1)
	term.Lacks("Compacting")
	tab.Submit("/compact").Reload().Counts(ended, 0)
	w.AwaitRequests(4)
	term.Sees("Esc to cancel").Press("Escape").Lacks("Compacting")

	tab.Counts(ended, 1).Submit("/compact").Sees("no summaries today", "An old reply.").Counts(ended, 1)
	term.Lacks("Compacting")
	tab.Submit("/compact").Sees("The conversation was compacted").Submit("go on").Sees("re: go on")
	lacks(t, "the request", string(w.model.LastRequest().Body), "An old reply.", "/compact")
}

func TestThePageRewindsAndUndoesThat(t *testing.T) {
	t.Parallel()
	running := make(chan struct{})
	w := newWorld(t, model.Calls("write", args{"path": "a.txt", "content": "one\n"}).Says("Made.").
		Calls("write", args{"path": "a.txt", "content": "two\n"}).And("write", args{"path": "<b>.txt", "content": "extra\n"}).Waits(running).Says("Changed."))
	w.Configure("[permissions]\nallow = [\"write\"]\n")
	holds := func(name, want string) {
		t.Helper()
		data, _ := os.ReadFile(filepath.Join(w.dir, name))
		equal(t, name, string(data), want)
	}
	term := w.StartTUI("--companion")
	tab := openPage(t, term.Link()).WithAxe().Submit("make it").SeesIdle("Made.")
	tab.Paste("shot.png", picture(100)).Previews("100").Submit("change it").Sees("Working").Click("Rewind").Sees("interrupt it before you rewind")
	close(running)
	tab.SeesIdle("Changed.").Composer().Type("an idea")

	tab.Click("Rewind").Focused("Search").IsAccessible("the prompts").Type("chan"+kb.Enter).
		Sees("Rewind to before “change it”", "1 prompt goes", "<b>.txt", "will be deleted", "+one").Focused("Cancel").IsAccessible("a preview")
	tab.ClickOnTop("Rewind the conversation and the files").Counts("dialog", 0).Lacks("Changed.").HasDraft("an idea\n\nchange it").Previews("100").Focused("Message")
	holds("a.txt", "one\n")
	holds("<b>.txt", "")
	term.Lacks("Changed.").Lacks("file attached")

	tab.IsAccessible("a rewound session").Click("Undo the rewind").Sees("the rewind took away comes back").ClickOnTop("Undo the rewind").
		Sees("Changed.", "The rewind is undone.").HasDraft("an idea\n\nchange it")
	holds("a.txt", "two\n")

	w.Write("a.txt", []byte("mine\n"))
	tab.Click("Go back to before this prompt").Sees("Rewind to before “make it”", "2 prompts go").ClickOnTop("Restore only the files").
		Sees("Nothing has been rewound", "a.txt cannot be restored").IsAccessible("a conflict")
	holds("<b>.txt", "extra\n")
	tab.ClickOnTop("Go on, and leave 1 file as it is").Counts("dialog", 0).Sees("Rewound.", "Changed.").HasDraft("an idea\n\nchange it")
	holds("a.txt", "mine\n")
	holds("<b>.txt", "")
}

func TestALinkThatAToolCanGetChangesOnlyTheEffortAndCompacts(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("A reply.").Says("The gist."))
	term := w.StartTUI("--companion", "--browser-approvals", "hello").SeesIdle("A reply.")
	path := "/api/sessions/" + w.Sessions()[0]
	owner := newAPI(t, term.Link())
	limited := newAPI(t, w.Start("companion", "--no-open").Line())
	otherProcess := newAPI(t, w.Start("companion", "--no-open", "--mode", "ask").Line())

	for _, request := range [][3]string{
		{"PUT", "/setting/model", `{"name":"compat/other"}`},
		{"PUT", "/setting/mode", `{"name":"accept_edits"}`},
		{"POST", "/rewind", `{"to":1,"newest":1,"conversation":true,"files":true}`},
	} {
		equal(t, "the limited token's "+request[1], limited.Status(request[0], path+request[1], request[2]), http.StatusForbidden)
		equal(t, "another process's "+request[1], otherProcess.Status(request[0], path+request[1], request[2]), http.StatusConflict)
	}
	equal(t, "a profile", owner.Status("PUT", path+"/setting/profile", `{"name":"reviewer"}`), http.StatusNotFound)
	equal(t, "an unknown mode", owner.Status("PUT", path+"/setting/mode", `{"name":"all"}`), http.StatusBadRequest)
	equal(t, "a stale preview", owner.Status("POST", path+"/rewind", `{"to":1,"newest":99,"conversation":true}`), http.StatusConflict)

	equal(t, "the limited token's effort", limited.Status("PUT", path+"/setting/effort", `{"name":"low"}`), http.StatusOK)
	tab := openPage(t, otherProcess.base+"/#token="+otherProcess.token).HasSetting("Ask", "compat/scripted", "low")
	tab.Click("Model").Sees("open in another terminal").Dismiss(0).Click("Rewind").Sees("open in another terminal")
	tab.Submit("/effort high").Submit("/compact").Sees("The conversation was compacted")
	term.Sees("scripted (high)", "The gist.").Press("BTab")
	tab.HasSetting("Accept edits", "compat/scripted", "high")
}
