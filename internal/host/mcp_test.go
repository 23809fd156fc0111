package host_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent/internal/config"
	"agent/internal/media"
	"agent/internal/model/modeltest"
	"agent/internal/project"
	"agent/internal/session"
	"agent/internal/tool"
	"agent/internal/tool/mcp"
	"agent/internal/transcript"
)

// withServer adds the MCP server "s". It has resources, and the read-only tool "ask", which asks for a name.
func withServer(r *rig) {
	s := sdk.NewServer(&sdk.Implementation{Name: "s"}, nil)
	object := json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}}}`)
	s.AddTool(&sdk.Tool{Name: "ask", InputSchema: object, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}},
		func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(r.ctx, cancel)() // A client that has left may not have said so.
			reply, err := req.Session.Elicit(ctx, &sdk.ElicitParams{Message: "Name?", RequestedSchema: object})
			text, _ := json.Marshal(reply)
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(text)}}}, err
		})
	for uri, data := range map[string][]byte{
		"note://a": []byte("the note"), "note://big": []byte(strings.Repeat("a line\n", 50_000)), "pic://logo": picture(8, 8),
		"file://" + r.path("secret.txt"): []byte("the secret"),
	} {
		s.AddResource(&sdk.Resource{URI: uri, Name: uri}, func(context.Context, *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
			return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{Blob: data}}}, nil
		})
	}
	r.Cleanup(func() {
		for session := range s.Sessions() {
			_ = session.Close() // The client does not wait long to close it.
		}
	})
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s }, nil))
	r.Cleanup(web.Close)
	servers := mcp.Start([]config.MCPServer{{Name: "s", URL: web.URL, Wait: patience, Timeout: patience}}, mcp.Options{Workspace: r.agent.Workspace})
	r.Cleanup(servers.Close)
	r.agent.Servers = func() *mcp.Servers { return servers }
	r.agent.MCP = func(ctx context.Context, env tool.Env) ([]tool.Tool, []error) { return servers.Tools(ctx, env), nil }
}

func TestAMessageIncludesTheResourcesThatItNames(t *testing.T) {
	r := start(t, modeltest.Says("Seen.").Says("Again."), withServer, denies("read(secret.txt)"))
	r.run("see (@s:note://a), @s:pic://logo. @s:note://big @s:note://none @other:note://a @s:file://" + r.path("secret.txt"))
	r.restart()
	r.run("again")
	message := r.lastRequest().Messages[1]
	r.contains(message.Text, "the note", "@s:note://none is not included", "the rule read(secret.txt) denies it")
	r.lacks(message.Text, "the secret", "@other:note://a is not")
	r.equal(message.Images, [][]byte{picture(8, 8)})
	r.equal(len(message.Text) < 60_000, true)
}

func TestADenyRuleForAServerKeepsItsResourcesOut(t *testing.T) {
	r := start(t, modeltest.Says("Seen."), withServer, denies("mcp__s__*"))
	r.run("@s:note://a")
	r.contains(r.lastRequest().Last().Text, "the rule mcp__s__* denies it")
}

func TestTheQuestionsOfParallelCallsAreAskedInTurn(t *testing.T) {
	r := start(t, modeltest.Calls("mcp__s__ask", nil).And("mcp__s__ask", args{"name": "b"}).Says("Done."), withServer, yes)
	r.say("go")
	first := next[transcript.Question](r)
	r.refused(r.reply(first.ID, json.RawMessage(`"maybe"`)), session.BadRequest)
	r.must(r.reply(first.ID, json.RawMessage(`{"name":"Ada"}`)))
	r.must(r.reply(next[transcript.Question](r).ID, json.RawMessage(`"decline"`)))
	r.ends(transcript.Completed)
	for _, result := range all[transcript.ToolResult](r) {
		r.contains(result.Text, map[bool]string{true: "Ada", false: "decline"}[result.Anchor == first.Anchor])
	}
	r.shows("user: go", "tool: ok", "tool: ok", "notice: Answered the MCP server s: name: Ada",
		"notice: Declined the question from the MCP server s.", "assistant: Done.")
}

func TestAnInterruptClosesAServersQuestion(t *testing.T) {
	r := start(t, modeltest.Calls("task", args{"prompt": "ask"}).Calls("mcp__s__ask", nil), withServer, yes)
	r.say("go")
	q := next[transcript.Question](r)
	r.must(r.do(session.Stop{}))
	r.ends(transcript.Interrupted)
	r.refused(r.reply(q.ID, json.RawMessage(`"cancel"`)), session.Conflict)
	r.equal(all[transcript.ToolResult](r)[0].State, transcript.CallInterrupted)
}

func TestWithNobodyThereAServersQuestionIsCancelled(t *testing.T) {
	r := start(t, modeltest.Calls("mcp__s__ask", nil).Says("Done."), withServer, yes, headless)
	r.run("go")
	r.contains(only[transcript.ToolResult](r).Text, `"cancel"`, "nobody is here")
	none[transcript.Question](r)
}

func TestACommandsImageGoesWithItsMessageAndARetryRunsOnce(t *testing.T) {
	r := start(t, modeltest.Says("One.").Says("Two."), func(r *rig) {
		r.options.Workspace.Commands = func(context.Context, string) ([]project.Command, []error) {
			return []project.Command{{Name: "logo", Expand: func(context.Context, string) (project.Message, error) {
				attachment, err := media.Attach(pictureFile(8)[0])
				return project.Message{Text: "Look.", Media: []media.Attachment{attachment}}, err
			}}}, nil
		}
	})
	r.run("/logo")
	r.equal(len(r.lastRequest().Last().Images), 1)
	message := session.Submit{Text: "/logo", Key: "k", Source: transcript.FromScript}
	receipt := r.submit(message)
	r.ends(transcript.Completed)
	r.equal(len(r.lastRequest().Last().Images), 1)
	r.equal(r.submit(message), receipt)
}
