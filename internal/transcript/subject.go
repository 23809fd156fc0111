package transcript

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Subject returns what the call is about. That is Display.Subject if the tool has set it, all
// arguments for an ExternalCard, and otherwise the arguments that have one of the usual names.
func (c Call) Subject() string {
	if c.Display.Subject != "" {
		return c.Display.Subject
	}
	var args map[string]json.RawMessage
	if json.Unmarshal(c.Arguments, &args) != nil {
		return ""
	}
	if c.Display.Kind == ExternalCard {
		return compactArguments(args)
	}
	var parts []string
	for _, key := range []string{"command", "question", "pattern", "path", "channel", "url", "name"} {
		var value string
		if json.Unmarshal(args[key], &value) == nil && value != "" {
			parts = append(parts, value)
		}
	}
	return strings.Join(parts, " in ")
}

// compactArguments formats each argument as KEY=VALUE. The shortest come first, so that a long one does not push
// the others out of a card's heading.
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
