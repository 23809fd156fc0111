//go:build unix

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
	"agent/store"
)

func TestThePageShowsADeliveryOnceInTwoTabsAfterADropAndAfterAReload(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("read", args{"path": "one.png"}).Says("Seen."))
	w.Write("one.png", picture(11))
	id := w.NewSession("look")
	tun := newTunnel(t, w.Start("companion", "--no-open").Line())
	first := openPage(t, tun.Link).Sees("Seen.").DecodesImages("11")
	second := first.NewTab(tun.Link).Sees("Seen.")

	w.DeliverPicture(id, "two.png", 22)
	second.DecodesImages("11 22").Counts(".delivery", 1)
	first.Front().DecodesImages("11 22").Counts(".delivery", 1)

	first.Has(`document.querySelector(".delivery img").untouched = true`, "true")
	tun.SetDown(true)
	first.Sees("Reconnecting", "keeps trying")
	w.DeliverPicture(id, "three.png", 33)
	tun.SetDown(false)
	first.DecodesImages("11 22 33").Counts(".delivery", 2).Lacks("keeps trying")
	first.Has(`document.querySelector(".delivery img").untouched`, "true")

	first.Reload().DecodesImages("11 22 33").Counts(".delivery", 2)
	second.Front().DecodesImages("11 22 33").Counts(".delivery", 2)
}

func TestAStalledPageHoldsUpNeitherTheRunNorAnotherPage(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	w.NewSession("hello")
	link := w.Start("companion", "--no-open").Line()
	tun := newTunnel(t, link)
	stalled, lively := openPage(t, tun.Link).Sees("re: hello"), openPage(t, link).Sees("re: hello")
	resume := tun.Stall()
	defer resume()

	// Escaped, these come to more than the sockets' buffers hold.
	const deliveries = 8
	for range deliveries {
		w.Run("send", "--deliver", strings.Repeat("&&&&&&&&& ", 10_000))
	}
	lively.Counts(".delivery", deliveries).Submit("still there").Sees("re: still there")
	stalled.Counts(".delivery", 0)

	resume()
	stalled.Sees("re: still there").Counts(".delivery", deliveries)
}

func TestAHiddenPageKeepsItsTitleTrue(t *testing.T) {
	t.Parallel()
	reply := make(chan struct{})
	w := newWorld(t, model.Waits(reply).Calls("shell", args{"command": "env true"}).Says("Finished."))
	term := w.StartTUI("--companion")
	tab := openPage(t, term.Link()).Sees("Idle")
	tab.NewTab("about:blank")
	tab.Has("document.hidden", "true")
	const state = `document.title.split(" · ")[0]`

	term.Submit("go")
	tab.Has(state, "Working")
	close(reply)
	tab.Has(state, "Waiting for you")
	term.Approval("true").Allow()
	tab.Has(state, "Done").Lacks("Finished.")
	tab.Front().Sees("Finished.")
}

// LongSession writes a journal of so many turns, two entries each, without running them.
func (w *world) LongSession(turns int) string {
	w.t.Helper()
	dir, err := filepath.EvalSymlinks(w.dir)
	check(w.t, err)
	sessions := store.New(w.home, dir)
	id, err := sessions.Create(false)
	check(w.t, err)
	session, err := sessions.Open(id)
	check(w.t, err)
	for i := range turns {
		message := transcript.NewID()
		for _, body := range []transcript.Body{
			transcript.User{ID: message, Text: fmt.Sprintf("Question %d.", i)},
			transcript.Assistant{Text: fmt.Sprintf("Reply %d.", i)},
			transcript.Result{Status: transcript.Completed, SessionID: id, MessageID: message},
		} {
			_, err := session.Append(body)
			check(w.t, err)
		}
	}
	check(w.t, session.Close())
	return id
}

const (
	scroller = `document.querySelector("#transcript")`
	atTheEnd = `((s) => s.scrollHeight - s.scrollTop - s.clientHeight < 2)(` + scroller + `)`
)

func TestThePageOpensALongSessionAtItsEndAndPagesBackWithoutJumping(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	id := w.LongSession(5000)
	const loaded = `document.querySelector("#entries").children.length`

	tab := w.OpenCompanion().Sees("Reply 4999.").Has(atTheEnd, "true").Has(loaded+" < 100", "true")
	w.DeliverPicture(id, "followed.png", 11)
	tab.DecodesImages("11").Has(atTheEnd, "true")

	const place = `Math.round(reading.getBoundingClientRect().top / 4)`
	at := tab.Value(`(window.reading = document.querySelector(".entry"), ` + scroller + `.scrollTop = 0, ` + place + `)`)
	tab.Has(loaded+" > 100", "true").Has(place, at).Has(loaded+" < 200", "true")
	w.DeliverPicture(id, "unfollowed.png", 22)
	tab.Sees("unfollowed.png").Has(place, at)
	tab.Click("Jump to latest").DecodesImages("11 22").Has(atTheEnd, "true")
}

func TestThePagePagesBackToTheDeliveryThatCtrlOShows(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.NewSession("hello")
	w.DeliverPicture(id, "early.png", 11)
	for i := range 40 {
		w.Run("send", "-c", fmt.Sprint("turn ", i))
	}
	term := w.StartTUI("-c", "--companion")
	tab := openPage(t, term.Link()).Sees("re: turn 39").Lacks("early.png")

	term.Press("C-o")
	tab.DecodesImages("11").Has(`((y) => y > 0 && y < innerHeight / 2)(document.querySelector(".delivery[aria-current]").getBoundingClientRect().y)`, "true")
}

func TestThePageKeepsACardOpenAndFocusedWhenItsCallEnds(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("shell", args{"command": "env echo $((6 * 7))000"}).Says("Finished."))
	term := w.StartTUI().Submit("multiply")
	prompt := term.Approval("6 * 7")
	tab := openPage(t, w.Run("companion", "--no-open").Line()).Click("Waiting")

	prompt.Allow()
	tab.Sees("Finished.", "42000").Focused("Done: shell")
}

func TestLongCodeStreamsIntoOneColouredBlock(t *testing.T) {
	t.Parallel()
	begin, code := make(chan struct{}), strings.Repeat("return a < b\n", 500)
	w := newWorld(t, model.Waits(begin).Then(model.Step{Text: "Here:\n\n```go\n" + code + "// last", Deltas: 40, Over: time.Second, Hang: true}))
	tab := openPage(t, w.Start("companion", "--no-open").Line()).Submit("write it").Sees("Working")
	close(begin)
	tab.Sees("// last").Counts("#reply pre", 1).Has(`document.querySelector("#reply .hl-keyword")?.textContent`, "return")
	tab.Has(`document.querySelector("#reply pre").textContent.trim() === "return a < b\n".repeat(500) + "// last"`, "true")
}

func TestALongListAndALongTableEachStreamIntoOneElement(t *testing.T) {
	t.Parallel()
	begin := make(chan struct{})
	text := strings.Repeat("1. an item\n", 500) + "\n| a | b |\n|---|---|\n" + strings.Repeat("| a | row |\n", 500) + "| the | last |"
	w := newWorld(t, model.Waits(begin).Then(model.Step{Text: text, Deltas: 40, Over: time.Second, Hang: true}))
	tab := openPage(t, w.Start("companion", "--no-open").Line()).Submit("write it").Sees("Working")
	close(begin)
	tab.Sees("last").Counts("#reply ol", 1).Counts("#reply li", 500).Counts("#reply table", 1).Counts("#reply tr", 502)
}

func TestHalfAnItemsMarkMakesNoHeading(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Then(model.Step{Text: "- parent\n  -", Hang: true}))
	tab := openPage(t, w.Start("companion", "--no-open").Line()).Submit("list it")
	tab.Sees("parent").Counts("#reply li", 1).Counts("#reply h2", 0)
}

func TestAListKeepsItsHeightWhenItTurnsLoose(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("1. one\n   - within\n2. two\n3. three\n\nand\n\n1. one\n   - within\n\n2. two\n\n3. three\n"))
	w.NewSession("list it")
	tab := openPage(t, w.Start("companion", "--no-open").Line()).Counts("#entries ol", 2).Counts("#entries li > p", 3)
	tab.Has(`new Set([...document.querySelectorAll("#entries ol")].map((list) => list.offsetHeight)).size`, "1")
}
