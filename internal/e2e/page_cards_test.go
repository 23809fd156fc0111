//go:build unix

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	model "agent/internal/model/modeltest"
)

// serveStudio returns the URL of an MCP server whose tool `record` gives an image and a sound.
func serveStudio(t *testing.T) string {
	studio := sdk.NewServer(&sdk.Implementation{Name: "studio"}, nil)
	sdk.AddTool(studio, &sdk.Tool{Name: "record"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{
			&sdk.TextContent{Text: "Take one"},
			&sdk.ImageContent{Data: picture(130), MIMEType: "image/png"},
			&sdk.AudioContent{Data: silence(8000), MIMEType: "audio/wav"},
		}}, nil, nil
	})
	server := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return studio }, nil))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAnMCPToolsMediaShowsWithItsCardClosed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("mcp__studio__record", args{}).Says("Recorded."))
	w.Configure(fmt.Sprintf("[mcp.studio]\nurl = %q\nwait_seconds = 60\n", serveStudio(t)))
	id := w.Run("send", "--json", "--yes", "go").Result().SessionID
	const playable = `[...document.querySelectorAll("audio")].map((player) => player.checkVisibility() && player.duration > 0)`

	tab := w.OpenCompanion()
	for _, p := range []func() *page{
		func() *page { return tab },
		func() *page {
			return tab.NewTab("file://" + filepath.Join(w.dir, w.Run("sessions", "export", id).Line()))
		},
	} {
		p().Sees("studio › record", "Take one").Counts("details[open]", 0).DecodesImages("130").
			Has(`document.querySelector("figure img").checkVisibility()`, "true").Has(playable, "true")
	}
	tab.Front().Click("Gallery").Counts("#gallery img", 1).Counts("#gallery audio", 1)

	w.Run("sessions", "export", id, "-o", "x.md")
	requireInOrder(t, string(contentOf(t, filepath.Join(w.dir, "x.md"))), "studio › record", "![record.png](x-files/record.png)", "(x-files/record-2.wav)")
	equal(t, "the sound", string(contentOf(t, filepath.Join(w.dir, "x-files/record-2.wav"))), string(silence(8000)))
}

func TestThePageShowsAChecklistAndTheCardsOfFetchSkillAndJob(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<html><h1>Manual</h1><p>"+strings.Repeat("A long paragraph. ", 20))
	}))
	t.Cleanup(site.Close)
	w := newWorld(t, model.Calls("todo", args{"items": []args{
		{"text": "Read the <b>manual</b>", "status": "completed"}, {"text": "Start the server", "status": "in_progress"}, {"text": "Test it", "status": "pending"},
	}}).Calls("fetch", args{"url": site.URL}).Calls("skill", args{"name": "deploy"}).
		Calls("shell", args{"command": "sleep 600", "background": true}).
		Answers(func(req model.Request) model.Step {
			if started := regexp.MustCompile(`Job (\w+) is running`).FindStringSubmatch(req.Last().Text); started != nil {
				return stepOf(callOf("job", args{"id": started[1], "stop": true}))
			}
			return model.Step{Text: "See [the entry point](cmd/main.go)."}
		}))
	w.Write(".agents/skills/deploy/SKILL.md", []byte("---\nname: deploy\ndescription: Ships it\n---\nRun the release script.\n"))
	id := w.Run("send", "--json", "--yes", "go").Result().SessionID

	tab := w.OpenCompanion().WithAxe().Sees("1 of 3 done", "Read the <b>manual</b>", site.URL, "stop j", "the entry point (cmd/main.go)")
	tab.Has(`[...document.querySelectorAll(".todos li")].map((item) => item.dataset.status)`, "completed,in_progress,pending")
	tab.Click("Done: job stop").Sees("has ended").Click("Done: skill deploy").Sees("Run the release script.").Click("Done: fetch").Sees("# Manual").
		Has(`[...document.querySelectorAll(".output")].some((pre) => pre.scrollWidth > pre.clientWidth && pre.checkVisibility())`, "false").IsAccessible("the cards")

	w.Run("sessions", "show", id).Prints("[>] Start the server")
	w.Run("sessions", "export", id, "-o", "x.md")
	requireInOrder(t, string(contentOf(t, filepath.Join(w.dir, "x.md"))), "- [x] Read the &lt;b>", "- [ ] Start the server *(in progress)*", "(cmd/main.go)")
}

func TestThePageShowsUsageThatItsEntriesDoNotReachBackTo(t *testing.T) {
	t.Parallel()
	var many model.Step
	for range 70 {
		many.Calls = append(many.Calls, callOf("glob", args{"pattern": "*"}))
	}
	many.Usage = &model.Usage{Input: 2000, Output: 200}
	proceed := make(chan struct{})
	w := newWorld(t, model.Then(model.Step{Text: "Hello.", Usage: &model.Usage{Input: 1000, Output: 100}}).Then(many).
		Then(model.Step{Text: "Listed.", Wait: proceed, Usage: &model.Usage{Input: 25000, Output: 300}}))
	w.Configure("[models.\"compat/scripted\"]\ncontext_window = 100000\nprice = { input = 10, output = 100 }\n")
	const usage = `document.querySelector("#usage").textContent`

	tab := w.OpenCompanion().Submit("hi").Has(usage, "1K tokens in, 100 out · $0.02 · 1% of context")
	tab.Submit("list").Counts("[data-state=ok]", 70).Reload().Has(usage, "3K tokens in, 300 out · $0.06 · 2% of context")
	close(proceed)
	tab.Has(usage, "28K tokens in, 600 out · $0.34 · 25% of context").Click("New session").Has(usage, "")
}
