package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent/internal/media"
	"agent/internal/tool"
)

const (
	maxDescriptionBytes = 4 << 10
	maxSchemaBytes      = 64 << 10
)

// offer is a server's tool as the model sees it, without its Prepare.
type offer struct {
	tool.Tool
	// remote is the server's name for it.
	remote string
}

// list returns the view of a server that is ready.
func (srv *server) list(ctx context.Context, s *session) (view, error) {
	v := view{state: Ready, session: s}
	if can := s.InitializeResult().Capabilities; can != nil && can.Tools == nil {
		v.problem = "it has no tools, and prompts and resources are not used"
		return v, nil
	}
	listed, err := s.tools(ctx)
	if err != nil {
		return view{}, err
	}
	remotes := slices.Sorted(maps.Keys(listed))
	prefix := prefixOf(srv.Name)
	names := fit(remotes, maxNameBytes-len(prefix))
	for _, remote := range remotes {
		t := listed[remote]
		schema := objectSchema(t.InputSchema)
		if len(schema) > maxSchemaBytes {
			v.problem = fmt.Sprintf("%s is left out, since its schema is over %s", remote, media.Size(maxSchemaBytes))
			continue
		}
		v.offers = append(v.offers, offer{remote: remote, Tool: tool.Tool{
			Name:        prefix + names[remote],
			Description: tool.Clip(cmp.Or(strings.TrimSpace(t.Description), t.Title, remote), maxDescriptionBytes),
			Schema:      schema,
			Parallel:    t.Annotations != nil && t.Annotations.ReadOnlyHint,
		}})
	}
	return v, nil
}

// tools returns the server's tools by name. It stops at one more than can be
// offered, which shows that some are left out, or after as many pages.
func (s *session) tools(ctx context.Context) (map[string]*sdk.Tool, error) {
	listed, cursor := map[string]*sdk.Tool{}, ""
	for range maxTools + 1 {
		page, err := s.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, err
		}
		for _, t := range page.Tools {
			if listed[t.Name] = t; len(listed) > maxTools {
				return listed, nil
			}
		}
		if cursor = page.NextCursor; cursor == "" {
			break
		}
	}
	return listed, nil
}

// objectSchema makes the top of a schema a plain object, which providers
// demand. The properties of what it refers to or combines become its own, and
// the server still checks a call against the original.
func objectSchema(schema any) json.RawMessage {
	root, _ := schema.(map[string]any)
	properties, required := map[string]any{}, []string{}
	followed, listed := map[string]bool{}, map[string]bool{}
	var gather func(node any, binding bool)
	gather = func(node any, binding bool) {
		part, _ := node.(map[string]any)
		own, _ := part["properties"].(map[string]any)
		for name, property := range own {
			properties[name] = either(properties[name], property)
		}
		names, _ := part["required"].([]any)
		for _, name := range names {
			if name, ok := name.(string); ok && binding && !listed[name] {
				required, listed[name] = append(required, name), true
			}
		}
		if ref, ok := part["$ref"].(string); ok && !followed[ref] {
			followed[ref] = true
			gather(referent(root, ref), binding)
		}
		for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
			branches, _ := part[keyword].([]any)
			for _, branch := range branches {
				gather(branch, binding && keyword == "allOf")
			}
		}
	}
	gather(root, true)

	top := map[string]any{}
	maps.Copy(top, root)
	for _, keyword := range []string{"$ref", "allOf", "anyOf", "oneOf", "not", "enum", "const", "required"} {
		delete(top, keyword)
	}
	top["type"], top["properties"] = "object", properties
	if len(required) > 0 {
		top["required"] = required
	}
	text, _ := json.Marshal(top) // It came from JSON.
	return text
}

// either is a property that may have two schemas, as the tag of a union has.
func either(first, second any) any {
	if first == nil || reflect.DeepEqual(first, second) {
		return second
	}
	return map[string]any{"anyOf": []any{first, second}}
}

// referent returns what a local reference such as "#/$defs/Input" names, or nil.
func referent(root map[string]any, ref string) map[string]any {
	for key := range strings.SplitSeq(strings.TrimPrefix(ref, "#/"), "/") {
		root, _ = root[key].(map[string]any)
	}
	return root
}
