//go:build unix

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// byPrompt scripts each agent by its prompt: its replies in order, then "PROMPT reports".
func byPrompt(agents map[string][]model.Step) model.Script {
	return model.Answers(func(req model.Request) model.Step {
		prompt, replies := req.Messages[1].Text, 0
		for _, m := range req.Messages {
			if m.Role == "assistant" {
				replies++
			}
		}
		if replies < len(agents[prompt]) {
			return agents[prompt][replies]
		}
		return model.Step{Text: prompt + " reports"}
	})
}

func stepOf(calls ...model.Call) model.Step { return model.Step{Calls: calls} }

func taskOf(name string) model.Call {
	return callOf("task", args{"name": name, "prompt": "Be " + name})
}

// meterSubagents keeps the answers that the page gets about subagents.
const meterSubagents = `((plainFetch) => (window.answers = [], window.fetch = async (path, init) => {
	const response = await plainFetch(path, init);
	if (path.includes("/subagents/")) answers.push(await response.clone().text());
	return response;
}, true))(fetch)`

func TestThePageFollowsSubagentsWhileTheirCardsAreOpen(t *testing.T) {
	t.Parallel()
	proceed := make(chan struct{})
	w := newWorld(t, byPrompt(map[string][]model.Step{
		"go": {stepOf(taskOf("scout"), taskOf("<b>doomed</b>"))},
		"Be scout": {
			{Text: "I **look** first.\n\n```go\nreturn nil\n```", Reasoning: "Hmm.", Calls: []model.Call{callOf("read", args{"path": "seen.png"})}},
			stepOf(taskOf("scribe")),
		},
		"Be scribe":        {stepOf(callOf("write", args{"path": "notes.txt", "content": "a line\n"})), {Text: "It is written.", Wait: proceed}},
		"Be <b>doomed</b>": {{Status: 400, Message: "no such thing"}},
	}))
	w.Write("seen.png", picture(120))
	tab := w.OpenCompanion().WithAxe().Composer().Has(meterSubagents, "true").Submit("go")

	tab.Sees("Subagent “scribe”", "Waiting for you", "2 calls · task scribe", "<b>doomed</b>", "no such thing").Lacks("Be scout").Has("answers.length", "0")
	tab.Click("Running: task › scout").Sees("Prompt", "Be scout", "I look first.", "1 call · waiting for approval").DecodesImages("120").Lacks("Be scribe")
	tab.Click("Running: task › scribe").Sees("Be scribe").IsAccessible("subagents")
	tab.Has(`(window.kept = document.querySelector(".subagent img")).isConnected`, "true")
	tab.Click("Allow once").Sees("+a line").Lacks("waiting for approval").Click("Reasoning")
	close(proceed)
	tab.Sees("It is written.", "Be scout reports", "go reports", "Hmm.").Focused("Reasoning").Has("kept.isConnected", "true")
	tab.Has(`answers.filter((answer) => answer.includes("look")).length`, "1")

	tab.Click("Gallery").Counts("#gallery figure", 1)
	tab.Reload().Click("Done: task › scout").Click("Done: task › scribe").Sees("It is written.")
}

func TestThePageOpensASubagentOfAnotherProcess(t *testing.T) {
	t.Parallel()
	w := newWorld(t, byPrompt(map[string][]model.Step{
		"go":       {stepOf(taskOf("scout"))},
		"Be scout": {stepOf(callOf("shell", args{"command": "env echo found"}))},
	}))
	link := w.Start("companion", "--no-open").Line()
	term := w.StartTUI("go").Sees("echo found")
	tab := openPage(t, link).Sees("Subagent “scout”", "Answer this in the terminal", "tokens in").Click("Running: task › scout").Sees("Be scout")
	term.Approval().Allow()
	tab.Sees("Be scout reports", "go reports")

	client, path := newAPI(t, link), "/api/sessions/"+w.Sessions()[0]+"/subagents/"
	equal(t, "an unknown subagent's status", client.Status("GET", path+"nobody?after=0", ""), 404)
	equal(t, "a bad number's status", client.Status("GET", path+"nobody?after=x", ""), 400)
}

func TestShowAndBothExportsHaveSubagents(t *testing.T) {
	t.Parallel()
	w := newWorld(t, byPrompt(map[string][]model.Step{
		"go":        {stepOf(taskOf("scout"), taskOf("other"))},
		"Be scout":  {stepOf(taskOf("viewer"))},
		"Be viewer": {stepOf(callOf("read", args{"path": "seen.png"}))},
	}))
	w.Write("seen.png", picture(11))
	id := w.Run("send", "--json", "go").Result().SessionID

	equal(t, "a prompt's being in the short form", strings.Contains(w.Run("sessions", "show", id).Stdout.String(), "Be scout"), false)
	requireInOrder(t, w.Run("sessions", "show", id, "--all").Stdout.String(),
		"\nTool task (ok)\n  scout\n  1 call\n  │ Prompt\n  │   Be scout\n", "  │   │ Tool read (ok)", "  │   Be scout reports", "  │   Be other\n", "\n  go reports")
	shown := decode[struct {
		Entries   []transcript.Entry
		Subagents []struct {
			ID, Name, State string
			Entries         []transcript.Entry
		}
	}](t, w.Run("sessions", "show", id, "--json").Stdout.String())
	described := map[string]string{}
	for _, sub := range shown.Subagents {
		described[sub.ID] = fmt.Sprintf("%s, %s, %d entries", sub.Name, sub.State, len(sub.Entries))
	}
	equal(t, "the number of subagents", len(described), 3)
	equal(t, "the first card's subagent", described[shown.Entries[1].Card.Task], "scout, ok, 3 entries")

	w.Run("sessions", "export", id, "-o", "x.md")
	requireInOrder(t, string(contentOf(t, filepath.Join(w.dir, "x.md"))),
		"**task** `scout`", "\n> ### Prompt", "\n> > Be viewer", "\n> > ![seen.png](x-files/seen.png)", "\n> Be scout reports", "\ngo reports")
	equal(t, "the picture", string(contentOf(t, filepath.Join(w.dir, "x-files/seen.png"))), string(picture(11)))

	openPage(t, "file://"+filepath.Join(w.dir, w.Run("sessions", "export", id).Line())).Sees("go reports").Lacks("Be scout").
		Click("Done: task › scout").Click("Done: task › viewer").Sees("Be scout reports", "Be viewer reports", "seen.png").DecodesImages("11")
}
