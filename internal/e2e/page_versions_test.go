//go:build unix

package e2e

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// DeliverVersion delivers a file with this content, and returns the file's ID.
func (w *world) DeliverVersion(id, name, content, caption string) string {
	w.t.Helper()
	w.Write(name, []byte(content))
	sent := w.Run("send", "--deliver", "--json", "--session", id, "--attach", name, caption)
	return only[transcript.Delivery](sent.Events())[0].Files[0].ID
}

// chooseVersion picks a version in a comparison's list, which is called "Before" or "After".
func (p *page) chooseVersion(list string, version int) *page {
	p.t.Helper()
	return p.Has(fmt.Sprintf(`((c) => (c.selectedIndex = %d, c.dispatchEvent(new Event("change", {bubbles: true})), c.selectedIndex))(%s)`, version-1, control(list)), fmt.Sprint(version-1))
}

func textsOf(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.textContent).join("|")`, selector)
}

func TestThePageStepsThroughVersionsAndComparesTwoImages(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.NewSession("hello")
	w.DeliverVersion(id, "chart.png", string(picture(100)), "The first try.")
	w.DeliverPicture(id, "other.png", 50)
	const compared = `[...document.querySelectorAll(".comparison img")].map((image) => image.naturalWidth).join(" ")`

	tab := w.OpenCompanion().WithAxe().DecodesImages("100 50").Counts(".versions", 0)
	w.DeliverVersion(id, "chart.png", string(picture(200)), "The <b>second</b> try.")
	tab.Has(textsOf(".position"), "Version 1 of 2|Version 2 of 2")
	tab.Click("Next version").DecodesImages("200 50 200").Focused("Next version").Sees("· The <b>second</b> try.")
	w.DeliverPicture(id, "chart.png", 400)
	tab.Has(textsOf(".position"), "Version 2 of 3|Version 2 of 3|Version 3 of 3")
	tab.Type(kb.ArrowRight).DecodesImages("400 50 200 400").Downloads("chart.png", picture(400)).IsAccessible("another version")

	tab.Click("Compare").Has(compared, "100 400").IsAccessible("two images")
	tab.chooseVersion("Before", 2).Has(compared, "200 400")
	w.DeliverPicture(id, "chart.png", 200)
	tab.Click("Slider").Has(`((a, b) => [a.x === b.x && a.y === b.y, Math.round(b.width / a.width)])(...document.querySelectorAll(".layers img"))`, "true,2")
	tab.Click("Divider").Type(kb.Home+kb.ArrowRight).Has(`getComputedStyle(document.querySelector(".layers figure + figure")).clipPath`, "inset(0px 0px 0px 1%)").IsAccessible("a slider")
	tab.Click("Overlay").Click("Opacity").Type(kb.End+kb.ArrowLeft).Has(`getComputedStyle(document.querySelector(".layers figure + figure")).opacity`, "0.99")
	tab.chooseVersion("After", 4).Sees("identical").Counts(".fade img", 2)
	tab.Type(kb.Escape).Focused("Compare").Counts(".comparison", 0)
}

func TestVersionsOutliveARewindAndACompactionAndLoadOneAtATime(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("An old reply.").Says("A second thought.").Says("The gist."))
	term := w.StartTUI("begin").SeesIdle("An old reply.")
	id := w.Sessions()[0]
	term.Submit("reconsider").SeesIdle("A second thought.")
	w.DeliverPicture(id, "chart.png", 101)
	term.ChooseInRewind("reconsider", "Rewind the conversation").Sees("Rewound the conversation", "› reconsider").Press("C-u")
	term.Submit("/compact").Sees("Compacted.")
	// The page starts with the last 60 entries, so the first version is on a page that is not loaded.
	for range 70 {
		w.Run("send", "--deliver", "--session", id, "A line.\n\nAnother.")
	}
	w.DeliverPicture(id, "chart.png", 102)
	requests := func(route string) string {
		return fmt.Sprintf(`performance.getEntriesByType("resource").filter(({name}) => name.includes(%q)).length`, route)
	}

	tab := openPage(t, w.Run("companion", "--no-open").Line()).Has(textsOf(".position"), "Version 2 of 2").DecodesImages("102")
	tab.Has(requests(id+"/media"), "1").Has(requests("/assets/"), "1")
	tab.Click("Previous version").Has(textsOf(".position"), "Version 1 of 2").DecodesImages("101")
}

func TestTheGalleryOpensAndComparesDocuments(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.NewSession("hello")
	rows := "name,ms\n" + strings.Repeat("same,1\n", 20)
	w.DeliverVersion(id, "times.csv", rows+"parse,12\n", "Slow.")
	w.DeliverVersion(id, "times.csv", rows+"<img src=x>,3\n", "Fast.")
	w.DeliverVersion(id, "report.html", "<!doctype html><title>Coverage</title><script>hidden()</script><h1>Coverage</h1><p>91%", "A page.")

	tab := w.OpenCompanion().WithAxe().Click("Gallery").Has(textsOf(".cover .kind"), "HTML|CSV|CSV")
	tab.Has(`document.querySelector(".cover .excerpt").textContent`, "Coverage\n91%").Has(textsOf(".version:not([hidden])"), "Version 2 of 2|Version 1 of 2")
	tab.Has(`(document.querySelectorAll("#gallery input").forEach((box) => box.ariaLabel.includes("times.csv") && box.click()), true)`, "true")
	tab.Has(textsOf(".pair .code:is(.removed, .added)"), "parse,12|<img src=x>,3").IsAccessible("a diff in the gallery")
	tab.Click("Enlarge").Click("Unified").Counts("dialog .unified tr", 6).Click("Show 18 unchanged lines").Counts("dialog .unified tr", 23)
	tab.Has(`document.activeElement.rowIndex`, "0").IsAccessible("a diff").Type(kb.Escape).Focused("Enlarge")

	tab.Click("Open times.csv").Has(textsOf("dialog .position"), "Version 2 of 2").Has(`document.querySelector("dialog table").innerText.includes("<img src=x>")`, "true")
	tab.Click("Previous version").Has(`document.querySelector("dialog table").innerText.includes("parse")`, "true").IsAccessible("an opened document")
	tab.Type(kb.Escape).Focused("Open times.csv")
}

func TestALongDiffOfTwoVersionsShowsMoreOnRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.NewSession("hello")
	w.DeliverVersion(id, "out.txt", "old\n", "Short.")
	w.DeliverVersion(id, "out.txt", strings.Repeat("new\n", 1049)+"the end\n", "Long.")

	tab := w.OpenCompanion().Click("Compare").Counts("dialog .rest", 1).Counts("dialog .code.added", 1000)
	tab.Click("Show more").Counts("dialog .code.added", 1050).Counts("dialog .rest", 0).Has("document.activeElement.rowIndex", "1000")
}

func TestTwoVersionsAreComparedByTheirText(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.NewSession("hello")
	client := newAPI(t, w.Start("companion", "--no-open").Line())
	route := func(session, before, after string) string {
		return "/api/sessions/" + session + "/compare?rows=10&before=" + before + "&after=" + after
	}
	compare := func(name, before, after string) string {
		_, body := client.Do("GET", route(id, w.DeliverVersion(id, name, before, "Before."), w.DeliverVersion(id, name, after, "After.")), "")
		return body
	}

	requireInOrder(t, compare("a.csv", "a,b\n1,é\n", "\ufeffa,b\r\n1,é\r\n"), `"html":""`)
	requireInOrder(t, compare("a.txt", "é\n", "\xff\xfe\xe9\x00\n\x00"), `"html":""`)
	requireInOrder(t, compare("a.json", `{"a":[1,2]}`, "{\n\t\"a\": [1, 2]\n}\n"), `"html":""`)
	requireInOrder(t, compare("a.json", `{"a":1,"b":2}`, `{"a":1,"b":3}`), `removed\" data-old=\"3\"`)
	requireInOrder(t, compare("a.txt", "a\n", strings.Repeat("b\n", 50)), "cut off", `"complete":false`)

	text, image := w.DeliverVersion(id, "a.txt", "a\n", "Text."), path.Base(w.DeliverPicture(id, "a.png", 10))
	equal(t, "the status for an image", client.Status("GET", route(id, text, image), ""), 415)
	equal(t, "the status for another session's file", client.Status("GET", route(w.NewSession("other"), text, text), ""), 404)
	equal(t, "the status for a bad line", client.Status("GET", route(id, text, text)+"&unfold=x", ""), 400)
}
