//go:build unix

package e2e

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	"agent/internal/e2e/need"
	model "agent/internal/model/modeltest"
)

const seriousViolations = `axe.run({resultTypes: ["violations"], preload: false}).then(({violations}) => violations
	.filter(({impact}) => impact === "serious" || impact === "critical")
	.flatMap(({id, nodes}) => nodes.map((node) => id + ": " + node.html + "\n" + node.failureSummary)).join("\n"))`

// WithAxe loads axe-core, which IsAccessible needs.
func (p *page) WithAxe() *page {
	p.t.Helper()
	return p.command("Runtime.evaluate", args{"expression": string(contentOf(p.t, need.NodeModule(p.t, "axe-core/axe.min.js")))})
}

// IsAccessible has axe-core check the page in light, in dark and at 380 px, where nothing may overflow.
func (p *page) IsAccessible(state string) *page {
	p.t.Helper()
	for _, screen := range []struct {
		width  int
		scheme string
	}{{380, "light"}, {1100, "dark"}, {1100, "light"}} {
		if found := p.Screen(screen.width, screen.scheme).Value(seriousViolations); found != "" {
			p.t.Errorf("%s, on the screen %v:\n%s", state, screen, found)
		}
		p.Has(`[...document.querySelectorAll("body, #bar, #transcript, #gallery, #prompts")].filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.id)`, "")
	}
	return p
}

func TestThePageHasNothingSeriousForAxe(t *testing.T) {
	t.Parallel()
	const reply = "## Plan\n\n- [x] read [the docs](https://example.com)\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n" +
		"```go\n// A line that is much too long for a narrow screen, and so has to scroll sideways.\nfunc f() string { return \"s\" + 1 }\n```"
	w := newWorld(t, model.Then(model.Step{Text: reply, Reasoning: "Hmm.", Calls: []model.Call{callOf("read", args{"path": "missing.txt"})}}).
		Calls("ask_user", formOfEveryWidget).
		Calls("write", args{"path": "notes.txt", "content": "a line\n"}).
		Calls("channel_send", args{"channel": "builtin.web", "text": "Both", "attachments": []string{"plot.png", "tone.wav"}}).
		Says("Sent.").Fails(400, "The model refuses."))
	w.Configure("[permissions]\nallow = [\"channel_send\"]\n")
	w.Write("plot.png", picture(200))
	w.Write("tone.wav", silence(8000))
	link := w.Start("companion", "--no-open").Line()

	tab := openPage(t, link).WithAxe().Paste("shot.png", picture(100)).Previews("100").IsAccessible("a draft")
	tab.Submit("go").Click("Answer").Sees("Port is required").IsAccessible("a form")
	tab.Click("Port").Type("80" + kb.Enter).Sees("Needs approval").Submit("next").Sees("Queued").IsAccessible("an approval")
	tab.Click("Allow once").Sees("Sent.", "The model refuses", "Failed").IsAccessible("a transcript")
	tab.Click("Gallery").Click("Compare plot.png").Click("Compare shot.png").Counts(".pair img", 2).IsAccessible("the gallery")
	tab.Click("Zoom plot.png").IsAccessible("a zoomed image").Type(kb.Escape)
	tab.Click("Rename go").IsAccessible("a dialog")
	tab.NewTab(link + "wrong").WithAxe().Sees("This link has expired").IsAccessible("an expired link")
}
