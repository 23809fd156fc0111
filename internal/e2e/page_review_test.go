//go:build unix

package e2e

import (
	"image"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp/kb"

	model "agent/internal/model/modeltest"
)

func TestViewingASessionStartsNothingAndNeedsNoModel(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Hello back.").Says("Again."))
	w.NewSession("hello")
	w.Configure(mcpTable("idle", "true"))
	tab := w.OpenCompanion().Sees("Hello back.").HasSetting("Ask", "compat/scripted", "default")
	tab.Submit("/effort low").HasSetting("Ask", "compat/scripted", "low").Click("Changes").Click("Close the changes")
	if _, err := os.Stat(filepath.Join(w.dir, "idle.pid")); err == nil {
		t.Error("an MCP server has started before any message")
	}
	tab.Submit("more").Sees("Again.")
	w.ServerPID("idle")

	w.env = append(w.env, "AGENT_MODEL=", "AGENT_BASE_URL=", "AGENT_API_KEY=")
	w.Configure("")
	tab.NewTab(w.Start("companion", "--no-open", "--mode", "ask").Line()).Sees("Again.", "No model")
}

func TestAChangedImageIsPointedAtInASessionThatATerminalOwns(t *testing.T) {
	t.Parallel()
	w := newWorld(t, runsCommand("cp new.png logo.png").Says("Replaced.").Says("I see it."))
	w.Write("logo.png", picture(60))
	w.Write("new.png", quickPNG(t, withTarget(600, 400, image.Rect(100, 80, 300, 200))))
	w.Run("send", "--yes", "replace the logo")
	link := w.Start("companion", "--no-open").Line()
	term := w.StartTUI("-c").Sees("Replaced.")
	tab := openPage(t, link).Screen(1100, "light").Click("Review changes").FileSays("logo.png", "600 ×")

	tab.StartsPointing("logo.png (after)").Drags(100, 80, 300, 200).Type("too blue").Type(kb.Escape)
	tab.Counts("dialog", 0).Focused("Point at logo.png (after)").StartsPointing("logo.png (after)").HasBoxes("100 80 200 120 too blue").SendsBoxes()
	term.Sees("I see it.")
	tab.Sees("logo (after)-marked.png")
	w.ModelGotMarks(600, 400, "logo.png (after)", "1. too blue").Frames(100, 80, 200, 120)
}

func TestRewindIsTypedInTheComposer(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("One.").Says("Two."))
	tab := w.OpenCompanion().Submit("first").SeesIdle("One.").Submit("second").Sees("Two.", "Done")
	tab.Submit("/rewind").Focused("Search").Dismiss(0).Focused("Message").Type("/rewind").HasDraft("/rewind")
	tab.Type(kb.Enter).Focused("Search").Type("sec" + kb.Enter).Sees("Rewind to before “second”")
	tab.ClickOnTop("Rewind the conversation").Counts("dialog", 0).Lacks("Two.").HasDraft("second").Focused("Message")
}
