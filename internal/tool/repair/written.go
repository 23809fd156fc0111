package repair

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// callMarkup is how models mark a call in their raw output. A server whose
// template does not fit the model passes the markup on as text.
var callMarkup = []struct{ open, close string }{
	{"<tool_call>", "</tool_call>"},
	{"<tool_calls>", "</tool_calls>"},
	{"<function_call>", "</function_call>"},
	{"<function_calls>", "</function_calls>"},
	{"<minimax:tool_call>", "</minimax:tool_call>"},
	{"<function=", "</function>"},
	{"<invoke name=", "</invoke>"},
	{"<|tool_calls_section_begin|>", "<|tool_calls_section_end|>"},
	{"<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>"},
	{"[TOOL_CALLS]", ""},
	{"<|tool_call|>", ""},
	{"<|python_tag|>", ""},
}

// quotedText matches markdown's code blocks, code spans and block quotes.
var quotedText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?s:```.*?```|~~~.*?~~~)|`[^`\n]*`|(?m:^>.*$)")
})

// WrittenCall reports whether a reply tries to call one of tools by writing the
// call as text. A reply that quotes a call, or that talks about one, does not.
func WrittenCall(reply string, tools []string) bool {
	reply = strings.TrimSpace(reply)
	if len(tools) == 0 {
		return false
	}
	if isBareCall(reply, tools) {
		return true
	}
	for _, markup := range callMarkup {
		if !strings.Contains(reply, markup.open) {
			continue
		}
		before, rest, found := strings.Cut(quotedText().ReplaceAllString(reply, "…"), markup.open)
		if !found {
			continue
		}
		call, after, closed := rest, "", false
		if at := strings.LastIndex(rest, markup.close); markup.close != "" && at >= 0 {
			call, after, closed = rest[:at], rest[at+len(markup.close):], true
		}
		// A call opens the reply on lines of its own, or ends it. In between, it is an example.
		opens, ends := before == "" && strings.HasPrefix(after, "\n"), after == ""
		if (opens || ends) && startsLikeCall(call, closed, tools) {
			return true
		}
	}
	return false
}

// startsLikeCall reports whether what follows an opening tag is JSON, more markup
// or a tool's name, and not the rest of a sentence about that tag.
func startsLikeCall(text string, closed bool, tools []string) bool {
	text = strings.TrimLeft(text, " \r\n\"")
	end := strings.IndexAny(text, "\n\"<>[{(")
	if end < 0 {
		return closed && slices.Contains(tools, Name(text, tools))
	}
	return end == 0 && text[0] != '(' || slices.Contains(tools, Name(text[:end], tools))
}

// isBareCall reports whether all of a reply is a call's JSON, with no markup around it.
func isBareCall(reply string, tools []string) bool {
	var call struct {
		Name                  string
		Arguments, Parameters json.RawMessage
	}
	text := strings.Trim(string(withoutFence([]byte(reply))), "[]")
	if !strings.HasPrefix(text, "{") || json.Unmarshal([]byte(text), &call) != nil {
		return false
	}
	return (call.Arguments != nil || call.Parameters != nil) && slices.Contains(tools, Name(call.Name, tools))
}
