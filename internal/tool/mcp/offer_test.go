package mcp

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"pgregory.net/rapid"

	"agent/internal/property"
)

func TestNamesAreValidAndDistinct(t *testing.T) {
	valid := regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)
	names := rapid.SliceOfNDistinct(rapid.StringMatching(`(x{70})?[a_.é-]{0,4}`), 1, 8, rapid.ID)
	property.Check(t, func(t *rapid.T) {
		// These are the names that the config takes.
		servers := rapid.SliceOfNDistinct(rapid.StringMatching(`(x{23})?[a-]{1,3}(_[a-]{1,2}){0,2}`), 1, 8, rapid.ID).Draw(t, "servers")
		tools, seen, prefixes := names.Draw(t, "tools"), map[string]bool{}, map[string]string{}
		for _, server := range servers {
			prefixes[server] = prefixOf(server)
		}
		for server, prefix := range prefixes {
			for _, name := range uniqueNames(tools, maxNameBytes-len(prefix)) {
				if name = prefix + name; !valid.MatchString(name) || seen[name] {
					t.Fatalf("%q is invalid or taken", name)
				}
				seen[name] = true
				for other, theirs := range prefixes {
					if other != server && strings.HasPrefix(name, theirs) {
						t.Fatalf("a rule for %s* matches %s", theirs, name)
					}
				}
			}
		}
		if len(seen) != len(servers)*len(tools) {
			t.Fatalf("only %d names", len(seen))
		}
	})
}

func TestOddToolsAreMadeToFit(t *testing.T) {
	s := sdk.NewServer(&sdk.Implementation{Name: "odd"}, nil)
	add(s, "get.sum", func(_ context.Context, req *sdk.CallToolRequest) string { return req.Params.Name })
	long := strings.Repeat("é", maxSchemaBytes)
	s.AddTool(&sdk.Tool{Name: "wordy", Description: long, InputSchema: map[string]any{"type": "object"}}, nil)
	s.AddTool(&sdk.Tool{Name: "huge", InputSchema: map[string]any{"type": "object", "title": long}}, nil)
	c := start(t, listen(t, handler(t, s)))
	contains(t, c.call("get_sum", ""), "get.sum")
	if n := len(c.tool("wordy").Description); n > maxDescriptionBytes+8 {
		t.Errorf("the description has %d bytes", n)
	}
	contains(t, c.Status()[0], "[mcp__s__get_sum mcp__s__wordy] huge is left out")
}

func TestAListThatNeverEndsIsCut(t *testing.T) {
	s := sdk.NewServer(&sdk.Implementation{Name: "endless"}, nil)
	add(s, "one", func(context.Context, *sdk.CallToolRequest) string { return "done" })
	s.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			if list, ok := req.(*sdk.ListToolsRequest); ok && list.Params != nil && list.Params.Cursor != "" {
				return &sdk.ListToolsResult{Tools: []*sdk.Tool{}, NextCursor: list.Params.Cursor + "+"}, nil
			}
			result, err := next(ctx, method, req)
			if page, ok := result.(*sdk.ListToolsResult); ok {
				page.NextCursor = "+"
			}
			return result, err
		}
	})
	contains(t, start(t, listen(t, handler(t, s))).call("one", ""), "done")
}

func TestASchemaHasAnObjectAtTheTop(t *testing.T) {
	const whole = `{"$defs":{"n":{"type":["number","null"]}},"additionalProperties":false,` +
		`"properties":{"a":{"oneOf":[{"$ref":"#/$defs/n"},{"format":"uri"}]}},"required":["a"],"type":"object"}`
	for schema, want := range map[string]string{
		whole:                               whole,
		`null`:                              `{"properties":{},"type":"object"}`,
		`{"type":"string","required":null}`: `{"properties":{},"type":"object"}`,
		`{"allOf":[{"properties":{"a":{}},"required":["a"]}],"oneOf":[{"properties":{"k":{"const":1}},"required":["k"]},{"properties":{"k":{"const":2}}}]}`: `{"properties":{"a":{},"k":{"anyOf":[{"const":1},{"const":2}]}},"required":["a"],"type":"object"}`,
		`{"$ref":"#/$defs/i","$defs":{"i":{"$ref":"#/$defs/i","properties":{"a":{}}}}}`:                                                                     `{"$defs":{"i":{"$ref":"#/$defs/i","properties":{"a":{}}}},"properties":{"a":{}},"type":"object"}`,
	} {
		var value any
		if err := json.Unmarshal([]byte(schema), &value); err != nil {
			t.Fatal(err)
		}
		if got := string(encode(objectSchema(value))); got != want {
			t.Errorf("%s\n became %s\n not %s", schema, got, want)
		}
	}
}
