package transcript

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// MCPPrefix starts the name of each tool of an MCP server.
const MCPPrefix = "mcp__"

// ToolName is a tool's name for people. That of an MCP tool is its server's, between, and its own.
func ToolName(tool, between string) string {
	if rest, external := strings.CutPrefix(tool, MCPPrefix); external {
		return strings.Replace(rest, "__", between, 1)
	}
	return tool
}

// Subject is what the call is about, for a card or a line of progress.
func (c Call) Subject() string {
	if c.Display.Subject != "" {
		return c.Display.Subject
	}
	var args map[string]json.RawMessage
	if json.Unmarshal(c.Arguments, &args) != nil {
		return ""
	}
	text := func(key string) (value string) {
		_ = json.Unmarshal(args[key], &value) // what is no string says nothing
		return value
	}
	switch {
	case c.Display.Kind == ExternalCard, strings.HasPrefix(c.Name, MCPPrefix):
		return compactArguments(args)
	case c.Name == "task":
		return cmp.Or(text("name"), text("profile"), Shorten(Line(text("prompt"))))
	case c.Name == "job" && string(args["stop"]) == "true":
		return "stop " + text("id")
	case c.Name == "job":
		return cmp.Or(text("id"), "list")
	}
	var parts []string
	for _, key := range []string{"command", "question", "pattern", "path", "channel", "url", "name"} {
		if value := text(key); value != "" {
			parts = append(parts, value)
		}
	}
	return strings.Join(parts, " in ")
}

// compactArguments gives KEY=VALUE for each, the shortest first, so that a long
// one does not push the others out of a card's row.
func compactArguments(args map[string]json.RawMessage) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(args)) {
		var value bytes.Buffer
		if text := ""; args[key][0] == '"' && json.Unmarshal(args[key], &text) == nil {
			fmt.Fprintf(&value, "%q", text)
		} else {
			_ = json.Compact(&value, args[key]) // it has been parsed once
		}
		parts = append(parts, key+"="+Shorten(value.String()))
	}
	slices.SortStableFunc(parts, func(a, b string) int { return len(a) - len(b) })
	return strings.Join(parts, " ")
}

// Shorten keeps the first 200 characters of a text that is to be a part of a subject.
func Shorten(text string) string {
	if head := fmt.Sprintf("%.200s", text); len(head) < len(text) {
		return head + "…"
	}
	return text
}
