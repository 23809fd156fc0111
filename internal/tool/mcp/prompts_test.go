package mcp

import (
	"context"
	"fmt"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent/internal/session"
)

func addPrompt(s *sdk.Server, name string) {
	prompt := &sdk.Prompt{Name: name, Arguments: []*sdk.PromptArgument{{Name: "city", Required: true}, {Name: "note"}}}
	s.AddPrompt(prompt, func(_ context.Context, req *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
		text := &sdk.TextContent{Text: string(encode(req.Params.Arguments))}
		return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{{Role: "user", Content: text}}}, nil
	})
}

func startWithoutTools(t *testing.T) (client, *sdk.Server) {
	t.Parallel()
	s := sdk.NewServer(&sdk.Implementation{Name: "fixture"}, &sdk.ServerOptions{PageSize: 1})
	addPrompt(s, "plan trip")
	read := func(_ context.Context, req *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{Text: "text of " + req.Params.URI}}}, nil
	}
	s.AddResource(&sdk.Resource{URI: "note://a", Name: "A"}, read)
	s.AddResource(&sdk.Resource{URI: "note://b", Name: "B\x1b[31m"}, read)
	s.AddResourceTemplate(&sdk.ResourceTemplate{URITemplate: "issue://{id}", Name: "Issue"}, read)
	return start(t, listen(t, handler(t, s))), s
}

func TestAPromptTakesItsArgumentsByPositionOrByName(t *testing.T) {
	c, _ := startWithoutTools(t)
	for arguments, want := range map[string]string{
		`Paris`:                     `{"city":"Paris"}`,
		`"New York" it's a = b day`: `{"city":"New York","note":"it's a = b day"}`,
		`note='by train' Oslo`:      `{"city":"Oslo","note":"by train"}`,
		`note=x`:                    "CITY is missing: write /mcp__s__plan_trip CITY [NOTE]",
	} {
		content, err := c.ExpandPrompt(t.Context(), "mcp__s__plan_trip", arguments)
		contains(t, fmt.Sprint(content.Text, err), want)
	}
	_, err := c.ExpandPrompt(t.Context(), "mcp__s__other", "")
	contains(t, err, "has no such prompt")
}

func TestTheListOfPromptsFollowsTheServer(t *testing.T) {
	c, s := startWithoutTools(t)
	if status := c.until(func(session.Server) bool { return len(c.Prompts()) == 1 }); status.Problem != "" {
		t.Errorf("a server without tools has the problem %q", status.Problem)
	}
	addPrompt(s, "second")
	c.until(func(session.Server) bool { return len(c.Prompts()) == 2 })
	contains(t, c.Prompts(), "mcp__s__plan_trip CITY [NOTE]", "mcp__s__second")
}

func TestResourcesAreListedAndRead(t *testing.T) {
	c, _ := startWithoutTools(t)
	contains(t, c.Resources(t.Context()), "{s note://a A false} {s note://b B", "{s issue://{id} Issue true}")
	content, err := c.ReadResource(t.Context(), "s", "issue://7")
	contains(t, fmt.Sprint(content.Text, err), "text of issue://7")
	_, err = c.ReadResource(t.Context(), "s", "note://c")
	contains(t, err, "not found")
}
