//go:build unix

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
	"agent/store"
)

func (p *page) TitleHas(text string) *page {
	p.t.Helper()
	waitForText(p.t, func() string { return p.Value("document.title") }, text)
	return p
}

func rowOf(session string) string {
	return fmt.Sprintf(`document.querySelector("[data-session='%s'] small").textContent`, session)
}

func TestThePageShowsAFailureAndADeliveryThatItDidNotWatch(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("One.").Says("Two.").Fails(400, "The model refuses."))
	other, open := w.NewSession("Other"), w.NewSession("Open")
	tab := w.OpenCompanion().Sees("Two.", "Idle")
	tab.NewTab("about:blank")
	tab.Has("document.hidden", "true")

	w.Start("send", "--session", open, "fail").Exits(1)
	tab.TitleHas("Failed · New")
	w.DeliverPicture(open, "plot.png", 11)
	tab.TitleHas("New delivery · Failed")
	tab.Front().Has("document.title", "Failed · Open · agent").Reload().Has(`document.querySelector("#status").textContent`, "Failed")

	w.DeliverPicture(other, "plot.png", 22)
	tab.Has(rowOf(other)+`.includes("New")`, "true").TitleHas("(1) ")
	tab.Click("Other").DecodesImages("22").Has("document.title", "Other · agent").Has(rowOf(open)+`.endsWith("Failed")`, "true")
}

func TestAQueueThatStaysPausedUnderALaterRunSaysSo(t *testing.T) {
	t.Parallel()
	finish := make(chan struct{})
	w := newWorld(t, model.Hangs("Half").Waits(finish).Says("Second.").Answers(parrots))
	tab := w.OpenCompanion().Submit("think").Sees("Half").Submit("waits").Sees("Queued").Click("Stop").Sees("Stopped")

	tab.Submit("go on").Sees("Working", "Paused").Lacks("Queued").Click("Resume").Sees("Queued").Lacks("Paused")
	close(finish)
	tab.Sees("re: waits")
}

func TestALittleOfTheContextIsOnePercent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Then(model.Step{Text: "Hello.", Usage: &model.Usage{Input: 2000, Output: 10}}))
	w.Configure("[models.\"compat/scripted\"]\ncontext_window = 1000000\n")
	w.OpenCompanion().Submit("hi").Sees(" 1% of context")
}

func TestATabSaysThatItsSessionHasBeenPurged(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.NewSession("hello")
	link := w.Start("companion", "--no-open").Line()
	tab, elsewhere := openPage(t, link).Sees("re: hello"), newAPI(t, link)

	elsewhere.Gives("", "PATCH", "/api/sessions/"+id, `{"trashed":true}`)
	tab.Sees("restore")
	elsewhere.Gives("", "DELETE", "/api/sessions/"+id, "")
	tab.Sees("has been deleted").Lacks("restore")
}

func TestQuittingTheDemoSaysHowToSeeItAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	term := w.InTerminal("--demo", "--companion")
	tab := openPage(t, term.Link())
	term.Approval()
	title := tab.Sees("Needs approval").Lacks("Untitled session").Value(`document.querySelector("h1").textContent`)
	term.Press("C-c").Sees("Interrupted").Quit().Sees("The demo is temporary", "agent companion --demo")

	tab.Sees("agent companion --demo").NewTab(w.Start("companion", "--demo", "--no-open").Line()).Sees(title, "Interrupted")
}

func TestThePageOpensTheTurnsBeforeACompaction(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	id := w.LongSession(40)
	w.DeliverPicture(id, "early.png", 11)
	dir, err := filepath.EvalSymlinks(w.dir)
	check(t, err)
	session, err := store.New(w.home, dir).Open(id)
	check(t, err)
	_, err = session.Append(transcript.Compaction{Summary: "The gist.", Through: session.Info().LastSeq})
	check(t, err)
	check(t, session.Close())

	tab := w.OpenCompanion().Sees("was compacted").Lacks("Reply 39.").Click("Show the turns before").Sees("Reply 39.").Lacks(transcript.EarlierDeliveries)
	tab.Has(`(`+scroller+`.scrollTop = 0, document.querySelector(".entry").innerText.includes("Question 0."))`, "true").Counts("#entries .entry", 82)
	tab.NewTab("about:blank")
	w.DeliverPicture(id, "late.png", 22)
	requireInOrder(t, tab.Front().Sees("late.png").Counts("#entries .entry", 83).Value("document.body.innerText"), "Reply 0.", "Reply 39.", "early.png", "was compacted")
}

func TestAnExportSaysWhatCompactionLeftOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("An old reply.").Says("The gist."))
	term := w.StartTUI("begin").SeesIdle("An old reply.").Submit("/compact").Sees("Compacted.")
	term.run("resize-window", "-x", "300") // so that no path is cut in two
	for _, name := range []string{"a.html", "a.md"} {
		// The slash tells the notice's path from the command, which shows before the file is written.
		term.Submit("/export "+name).Sees("/"+name, "left out", "--all")
		requireInOrder(t, string(contentOf(t, filepath.Join(w.dir, name))), "are left out", w.Sessions()[0], "all", "The gist.")
	}
	equal(t, "a whole export's having the note", strings.Contains(w.Run("sessions", "export", w.Sessions()[0], "--all", "-o", "-").Stdout.String(), "left out"), false)
}

func TestTheGalleryTellsItsTilesApartAndKeepsTheBaseline(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.NewSession("hello")
	for i := 1; i <= 12; i++ {
		w.Write("chart.png", picture(100+i))
		w.Run("send", "--deliver", "--session", id, "--attach", "chart.png", fmt.Sprintf("Attempt %d.", i))
	}
	inTile := func(attempt int, selector string) string {
		return fmt.Sprintf(`((c) => (c.focus(), true))([...document.querySelectorAll(".grid figure")].find((f) => f.innerText.includes("Attempt %d.")).querySelector(%q))`, attempt, selector)
	}
	const compared = `[...document.querySelectorAll(".pair img")].map((image) => image.naturalWidth).join(" ")`

	tab := w.OpenCompanion().Sees("Attempt 12.").Click("Gallery").Counts(".grid time", 12)
	tab.Has(inTile(2, "input"), "true").Type(" ").Has(inTile(5, "input"), "true").Type(" ").Has(compared, "102 105")
	tab.Has(inTile(1, "input"), "true").Type(" ").Has(compared, "101 102").Focused("Compare").HasInView(":focus", ".pair")
	tab.Has(inTile(9, "input"), "true").Type(" ").Has(compared, "102 109")
	tab.Has(inTile(3, "button.link"), "true").Type(kb.Enter).Has(`document.activeElement.matches(".delivery") && document.activeElement.innerText.includes("Attempt 3.")`, "true").
		HasInView(".delivery[aria-current] .text")
}

func TestASoundPlaysOnWhileLargeFilesAreDownloaded(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	sound := silence(17 << 20)
	for _, name := range []string{"played.wav", "a.wav", "b.wav", "c.wav"} {
		w.Write(name, sound)
		w.Run("send", "--deliver", "--attach", name)
	}
	const player = `document.querySelector("[data-name='played.wav'] audio")`

	tab := w.OpenCompanion().Click("Load 17 MiB").Has(player+"?.readyState > 0 && document.activeElement === "+player, "true")
	tab.Type(" ").Has(player+".paused", "false")
	tab.Downloads("a.wav", sound).Downloads("b.wav", sound).Downloads("c.wav", sound).Has(player+"?.paused", "false")
}

func TestAnM4AIsDeliveredAsSound(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	m4a := contentOf(t, "../media/testdata/audio.m4a")
	// A phone's recorder gives its files the brand of a video.
	for name, data := range map[string]string{"song.m4a": string(m4a), "memo.m4a": strings.ReplaceAll(string(m4a), "M4A ", "mp42")} {
		w.Write(name, []byte(data))
		sent := w.Run("send", "--deliver", "--json", "--attach", name)
		equal(t, "the type of "+name, only[transcript.Delivery](sent.Events())[0].Files[0].MediaType, "audio/mp4")
	}
}

func TestThePageMarksASessionOfANewerVersion(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	newer := w.NewSession("Later")
	w.NewSession("Open")
	spoil(t, w.SessionFile(newer), fromTheFuture)
	w.OpenCompanion().Sees("Open", "Needs an upgrade")
}
