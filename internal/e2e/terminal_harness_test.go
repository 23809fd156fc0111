//go:build unix

package e2e

import (
	"slices"
	"testing"

	"agent/internal/e2e/need"
	"agent/internal/model/modeltest"
)

func TestTheTerminalChangesModelAndSendsAPromptFile(t *testing.T) {
	w := newWorld(t, modeltest.Says("From the first.").Then(modeltest.Step{
		Reasoning: "Looking closely.", Text: "From the second.", Usage: &modeltest.Usage{Input: 9000, Output: 1000},
	}))
	w.Configure("[models.\"compat/priced\"]\ncontext_window = 100000\nprice = { input = 10, output = 30 }\n")
	term := w.StartTUI().Submit("hello").Sees("From the first.", "/help for keys")
	term.Submit("/model").Sees("compat/scripted (current)", "100k  $10.00 / $30.00").Submit("pri")
	term.Sees("From here on: model compat/priced").Submit("/profile reviewer").Sees("reviewer · ")

	w.Write(".agents/prompts/review.md", []byte("Review $ARGUMENTS."))
	term.Submit("/review main.go").Sees("∴ Looking closely.", "From the second.", "% c", "$0.12").Quit()
	request := w.model.Requests()[1]
	equal(t, "the model", request.Model, "priced")
	equal(t, "the message", request.Last().Text, "Review main.go.")
	equal(t, "whether write is offered", slices.Contains(request.Tools, "write"), false)
	w.StartTUI("-c").Sees("reviewer · ", "priced", "$0.12")
}

func TestTheTerminalShowsServersSubagentsAndJobs(t *testing.T) {
	everything := need.NodeModule(t, "@modelcontextprotocol/server-everything/dist/index.js")
	w := newWorld(t, modeltest.
		Calls("shell", args{"command": "sleep 600", "background": true}).
		Calls("task", args{"name": "scout", "prompt": "Look around."}).Says("It is empty.").
		Calls("mcp__all__get-tiny-image", nil).Says("That is all."))
	w.Configure(`permissions.allow = ["shell", "mcp__all__*"]
mcp.all.command = ["` + need.Program(t, "node") + `", "` + everything + `"]
mcp.broken.command = ["sh", "-c", "echo no token >&2; exit 3"]
`)
	term := w.StartTUI().Sees("MCP server broken failed", "exit status 3")
	term.Submit("/mcp").Sees("✓ all", "✗ broken", "no token").Press("Escape").Sees("Message the agent")
	term.Submit("go").Sees("✓ task scout", "image/png", "Ctrl+O to view", "That is all.")
	term.Submit("/tasks").Sees("● sleep 600").Press("C-x").Sees("⊘ sleep 600")
	term.Press("Down", "Enter").Sees("Subagent scout · done", "It is empty.")
}
