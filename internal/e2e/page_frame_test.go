//go:build unix

package e2e

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chromedp/chromedp/kb"

	model "agent/internal/model/modeltest"
)

// DeliverAll delivers files, given by name, in the order of their names.
func (w *world) DeliverAll(files map[string]string) {
	w.t.Helper()
	for names := range slices.Chunk(slices.Sorted(maps.Keys(files)), 3) {
		command := []string{"send", "--deliver"}
		if sessions := w.Sessions(); len(sessions) > 0 {
			command = append(command, "--session", sessions[0])
		}
		for _, name := range names {
			w.Write(name, []byte(files[name]))
			command = append(command, "--attach", name)
		}
		w.Run(command...)
	}
}

// ExportURL exports the only session as HTML, and returns the file's URL.
func (w *world) ExportURL() string {
	w.t.Helper()
	return "file://" + filepath.Join(w.dir, w.Run("sessions", "export", w.Sessions()[0]).Line())
}

// Tall makes the window so tall that every file is in view, and so loads.
func (p *page) Tall() *page {
	p.t.Helper()
	return p.command("Emulation.setDeviceMetricsOverride", args{"width": 800, "height": 4000, "deviceScaleFactor": 1, "mobile": false})
}

// tells is a script with which a document gives the tab an expression's value. See Listen.
func tells(expression string) string {
	return `<script>Promise.resolve(` + expression + `).then((value) => top.postMessage(value, "*"))</script>`
}

// Listen starts to collect what documents tell the tab.
func (p *page) Listen() *page {
	p.t.Helper()
	return p.Has(`(window.heard = [], addEventListener("message", ({data}) => typeof data === "string" && heard.push(data)), true)`, "true")
}

// HasHeard waits until this is what documents have told the tab since the last call, sorted and joined by spaces.
func (p *page) HasHeard(want string) *page {
	p.t.Helper()
	return p.Has(`heard.toSorted().join(" ")`, want).Has("heard.length = 0", "0")
}

// ClickIn clicks a button in the figure of the file that has this name.
func (p *page) ClickIn(name, label string) *page {
	p.t.Helper()
	button := fmt.Sprintf(`[...document.querySelectorAll("figure[data-name='%s'] button")].find((b) => b.textContent === %q)`, name, label)
	return p.Has(`((b) => (b.focus(), b.click(), true))(`+button+`)`, "true")
}

// onPageAndInExport delivers files, and runs a test on the page and on the HTML export.
func onPageAndInExport(t *testing.T, files map[string]string, test func(tab *page)) {
	openExport := func(w *world) *page { return openPage(w.t, w.ExportURL()) }
	for place, open := range map[string]func(*world) *page{"page": (*world).OpenCompanion, "export": openExport} {
		t.Run(place, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, model.Script{})
			w.DeliverAll(files)
			test(open(w).Tall().Listen())
		})
	}
}

func TestAnHTMLFileRunsOnlyBetweenRunAndStop(t *testing.T) {
	t.Parallel()
	// The file is in Windows-1252, and uses what ordinary pages use: storage, eval, a form and a link to a part.
	report := "<!doctype html><meta charset=windows-1252><title>Caf\xe9 &amp; <b>co</title><h1>Sales by month</h1>" +
		`<form onsubmit="event.preventDefault(); localStorage.count = eval('(() => 6 * 7)()')"></form><a href="#end">End</a><p id="end"></p>` +
		tells(`(document.forms[0].requestSubmit(), document.cookie + localStorage.getItem("count") + sessionStorage.length)`) +
		tells(`new Promise((resolve) => { onhashchange = () => resolve(location.hash); onload = () => document.links[0].click() })`)
	onPageAndInExport(t, map[string]string{"report.html": report}, func(tab *page) {
		tab.Sees("Café & <b>co", "Sales by month", "Press Run").Lacks("needs").Lacks("6 * 7").WithAxe().IsAccessible("before Run")
		tab.Click("Source").Sees("<h1>Sales by month</h1>").IsAccessible("the source").Counts("iframe", 0).HasHeard("")
		tab.Click("Run").HasHeard("#end 420").Focused("Stop").Lacks("<h1>")
		// The same frame fills the window, so the document does not start again.
		tab.Has(`(window.first = document.querySelector("iframe").contentWindow, true)`, "true")
		tab.Click("Enlarge").Has(`document.querySelector(":modal iframe").offsetWidth === innerWidth`, "true")
		tab.Type(kb.Escape).Counts(":modal", 0).Focused("Enlarge").Has(`document.querySelector("iframe").contentWindow === first`, "true")
		tab.Click("Stop").Counts("iframe", 0).Focused("Run").Click("Enlarge").IsAccessible("an enlarged page")
		tab.Click("Run").HasHeard("#end 420").Click("Close").Counts(":modal", 0)
	})
}

func TestAnHTMLFileSaysWhatItCannotLoad(t *testing.T) {
	t.Parallel()
	files := map[string]string{"chart.html": `<!doctype html><!-- <img src="https://comment.test/a.png"> -->
		<script src="https://cdn.test/chart.js"></script><link rel=stylesheet href=style.css><style>@import "//fonts.test/a.css";</style>
		<a href="https://link.test/">A link needs nothing</a><img src="data:image/png;base64,">
		<script>new Image().src = ["https:", "", "late.test", "a.png"].join("/"); document.links[0].click()</script>`}
	onPageAndInExport(t, files, func(tab *page) {
		tab.Sees("needs the network (cdn.test, fonts.test)", "files that are not part of it (style.css)")
		tab.Click("Run").Sees("needs the network (cdn.test, fonts.test, late.test)", "Links are not followed here: https://link.test/", "Stop")
	})
}

func TestAnSVGHasASizeAndABackdropThatShowIt(t *testing.T) {
	t.Parallel()
	svg := func(attributes, content string) string {
		return `<!-- <svg width="1" height="1"> --><svg xmlns="http://www.w3.org/2000/svg" ` + attributes + `>` + content + `</svg>`
	}
	files := map[string]string{
		"a-points.svg":   svg(`width="150pt" height="75pt"`, `<circle cx="50" cy="50" r="20"/>`),
		"b-viewbox.svg":  svg(`width="100%" viewBox="0 0 36 6"`, `<circle cx="9" cy="3" r="2" fill="white"/>`),
		"c-no-size.svg":  svg(``, `<rect x="16" y="16" width="560" height="200"/>`),
		"d-themed.svg":   svg(`width="90" height="90"`, `<style>@media (prefers-color-scheme: dark) { * { fill: white } }</style><circle cx="45" cy="45" r="30"/>`),
		"e-unclosed.svg": svg(``, `<g>`),
	}
	// For each image: its size, and the red of its corner and of its centre.
	const looks = `[...document.querySelectorAll("figure img")].map((image) => {
		const {naturalWidth: width, naturalHeight: height} = image;
		const context = new OffscreenCanvas(width, height).getContext("2d");
		context.drawImage(image, 0, 0, width, height);
		return [width + "x" + height, ...[[1, 1], [width / 2, height / 2]].map(([x, y]) => context.getImageData(x, y, 1, 1).data[0])].join(" ");
	})`
	onPageAndInExport(t, files, func(tab *page) {
		for _, scheme := range []string{"dark", "light"} {
			tab.Screen(800, scheme).Tall().Reload().Sees("cannot decode").Has(looks, "200x100 255 255,720x120 27 27,592x232 255 0,90x90 255 0")
		}
		tab.Downloads("a-points.svg", []byte(files["a-points.svg"]))
	})
}

func TestTablesTextAndPDFsAreShownAndDownloaded(t *testing.T) {
	t.Parallel()
	files := map[string]string{"sales.csv": "city;sum\n<b>Oslo;12\n", "fix.diff": "-old line\n+new line\n", "paper.pdf": "%PDF-1.4\n%%EOF\n"}
	onPageAndInExport(t, files, func(tab *page) {
		const hasViewer = `Object.defineProperty(navigator, "pdfViewerEnabled", {value: %v, configurable: true})`
		tab.command("Page.addScriptToEvaluateOnNewDocument", args{"source": fmt.Sprintf(hasViewer, false)}).Reload()
		tab.Sees("<b>Oslo", "new line", "This browser has no PDF viewer").Counts("iframe", 0)
		for name, content := range files {
			tab.Downloads(name, []byte(content))
		}
		tab.command("Page.addScriptToEvaluateOnNewDocument", args{"source": fmt.Sprintf(hasViewer, true)}).Reload()
		tab.Counts("iframe[title='paper.pdf'][src^='blob:']", 1)
	})
}
