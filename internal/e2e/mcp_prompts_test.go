//go:build unix

package e2e

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	model "agent/internal/model/modeltest"
)

// LastMessageHas requires the texts in the last message that the model got.
func (w *world) LastMessageHas(texts ...string) {
	w.t.Helper()
	got := w.model.LastRequest().Last().Text
	for _, text := range texts {
		if !strings.Contains(got, text) {
			w.t.Errorf("%q is not in the last message: %s", text, got)
		}
	}
}

func TestTheTerminalSendsAServersPromptsAndResources(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Sunny.").Says("Read.").Says("Summary"))
	w.Configure(mcpTable("all", referenceServer(t, "everything")...))
	term := w.StartTUI().Submit("/mcp__all__args-prompt ").Sees("CITY is missing")
	term.Submit(`"New York" NY`).SeesIdle("Sunny.")
	w.LastMessageHas("New York, NY")

	term.Type("@all:architec").Sees("document/architecture.md").Press("Tab").Sees("@all:demo://")
	term.Submit("and @all:demo://resource/dynamic/text/7.").SeesIdle("Included all:demo://resource/dynamic/text/7.", "Read.")
	w.LastMessageHas("Architecture", "Resource 7")

	term.Submit("/context").Sees("MCP tools", "Free").Press("Escape").Sees("Message the agent")
	term.Submit("/compact the weather").Sees("Compacted.")
	w.LastMessageHas("<focus>\nthe weather")
}

func TestThePageAnswersAServersQuestions(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("mcp__all__trigger-elicitation-request", nil).
		Calls("mcp__all__trigger-url-elicitation", args{"url": "https://example.com/in", "message": "[Sign in](https://example.org)"}).
		Says("Thanks.").Says("Summary"))
	w.Configure("[permissions]\nallow = [\"mcp__all__*\"]\n" + mcpTable("all", referenceServer(t, "everything")...))
	tab := w.OpenCompanion().Submit("go").Sees("The MCP server all asks")
	tab.Click("String").Type("Ada"+kb.Enter).Sees("[Sign in](https://example.org)", "https://example.com/in")
	tab.Click("Decline").Sees("Thanks.").Has(`document.getElementById("status").textContent`, "Done")
	w.ModelGot("Name: Ada", "declined to open the URL")

	tab.Submit("/context").Sees("MCP tools", "Free").Click("Close")
	tab.Submit("/compact the name").Sees("The conversation was compacted")
	w.LastMessageHas("<focus>\nthe name")
}

func TestAScriptSendsTheBuiltInPromptsUnlessAFileHasTheirName(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("One.").Calls("write", args{"path": "a.txt", "content": "x"}).Says("Two.").Says("Three."))
	w.Run("send", "/init keep it short").Prints("One.")
	w.LastMessageHas("AGENTS.md", "keep it short")
	w.Run("send", "--yes", "/review").Prints("Two.")
	w.ModelGot("read-only")
	w.Write(".claude/commands/review.md", []byte("My own review."))
	w.Run("send", "/review").Prints("Three.")
	w.LastMessageHas("My own review.")
}
