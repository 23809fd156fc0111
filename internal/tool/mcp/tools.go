package mcp

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent/internal/session"
	"agent/internal/tool"
	"agent/internal/transcript"
)

const maxDescriptionBytes = 4 << 10

// remoteTool is a server's tool as the model sees it. Its Prepare is nil until server.tool adds it.
type remoteTool struct {
	tool.Tool
	// remote is the server's name for the tool.
	remote  string
	renamed renaming
}

// list fetches a connected server's tools, and returns the view of it as ready.
func (srv *server) list(ctx context.Context, s *connection) (serverView, error) {
	v := serverView{state: session.ServerReady, session: s}
	if can := s.InitializeResult().Capabilities; can != nil && can.Tools == nil {
		if can.Prompts == nil && can.Resources == nil {
			v.problem = "it has no tools, prompts or resources"
		}
		return v, nil
	}
	listed, err := s.tools(ctx)
	if err != nil {
		return serverView{}, err
	}
	remotes := slices.Sorted(maps.Keys(listed))
	if srv.TurnsOff != nil {
		remotes = slices.DeleteFunc(remotes, srv.TurnsOff)
	}
	prefix := prefixOf(srv.Name)
	names := uniqueNames(remotes, maxNameBytes-len(prefix))
	var problems []string
	for _, remote := range remotes {
		t := listed[remote]
		schema, renamed, err := portableSchema(t.InputSchema)
		if err != nil {
			problems = append(problems, fmt.Sprintf("%s is left out, since %v", remote, err))
			continue
		}
		effects := tool.Reads | tool.Network
		if t.Annotations == nil || !t.Annotations.ReadOnlyHint {
			effects |= tool.Writes
		}
		v.tools = append(v.tools, remoteTool{remote: remote, renamed: renamed, Tool: tool.Tool{
			Name:        prefix + names[remote],
			Description: tool.Clip(cmp.Or(strings.TrimSpace(t.Description), t.Title, remote), maxDescriptionBytes),
			Schema:      schema,
			Effects:     effects,
			Parallel:    effects.ReadOnly(),
			Card:        transcript.Display{Kind: transcript.ExternalCard, Server: srv.Name, Label: names[remote]},
		}})
	}
	v.problem = strings.Join(problems, "; ")
	return v, nil
}

// tools returns the server's tools by name. It stops after maxTools+1 tools, which is enough to tell that some
// are left out, or after that many pages.
func (s *connection) tools(ctx context.Context) (map[string]*sdk.Tool, error) {
	listed, cursor := map[string]*sdk.Tool{}, ""
	for range maxTools + 1 {
		page, err := s.listPage(ctx, cursor)
		if err != nil {
			return nil, err
		}
		for _, t := range page.Tools {
			listed[t.Name] = t
			if len(listed) > maxTools {
				return listed, nil
			}
		}
		cursor = page.NextCursor
		if cursor == "" {
			break
		}
	}
	return listed, nil
}

// listPage returns one page of tools, with every digit of the numbers in their schemas.
func (s *connection) listPage(ctx context.Context, cursor string) (*sdk.ListToolsResult, error) {
	ctx, trace := withTrace(ctx)
	page, err := s.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
	var written struct {
		Tools []struct {
			Name        string `json:"name"`
			InputSchema any    `json:"inputSchema"`
		} `json:"tools"`
	}
	if err != nil || !trace.decodeResult(&written) {
		return page, err
	}
	schemas := map[string]any{}
	for _, t := range written.Tools {
		schemas[t.Name] = t.InputSchema
	}
	// The SDK keeps its page in a cache, so the schemas go into a copy.
	exact := &sdk.ListToolsResult{NextCursor: page.NextCursor}
	for _, t := range page.Tools {
		copied := *t
		copied.InputSchema = schemas[t.Name]
		exact.Tools = append(exact.Tools, &copied)
	}
	return exact, nil
}
