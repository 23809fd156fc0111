package repair

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

type markup struct{ open, close string }

// callMarkup is how models mark a call in their raw output. A server whose
// template does not fit the model passes the markup on as text.
var callMarkup = []markup{
	{"<tool_call>", "</tool_call>"},
	{"<tool_calls>", "</tool_calls>"},
	{"<function_call>", "</function_call>"},
	{"<function_calls>", "</function_calls>"},
	{"<minimax:tool_call>", "</minimax:tool_call>"},
	{"<function=", "</function>"},
	{"<invoke name=", "</invoke>"},
	{"<|tool_calls_section_begin|>", "<|tool_calls_section_end|>"},
	{"<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>"},
	{"<|channel|>commentary to=", "<|call|>"},
	{"[TOOL_CALLS]", ""},
	{"<|tool_call|>", ""},
	{"<|python_tag|>", ""},
}

// quotedText matches markdown's code blocks, code spans and block quotes.
var quotedText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?s:```.*?```|~~~.*?~~~)|`[^`\n]*`|(?m:^>.*$)")
})

// MarkedCall reports whether a reply tries to call one of tools by writing the
// call's markup as text. A reply that quotes a call, or that talks about one, does not.
func MarkedCall(reply string, tools []string) bool {
	reply = strings.TrimSpace(reply)
	// A server that passes markup on may pass on the token that ends the reply too.
	for _, end := range []string{"<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|end|>", "<|endoftext|>", "</s>"} {
		reply = strings.TrimSpace(strings.TrimSuffix(reply, end))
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
		// A real call starts the reply on lines of its own, or ends it. In the middle, it is an example.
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
	return end == 0 && text[0] != '(' || slices.Contains(tools, Name(strings.TrimSpace(text[:end]), tools))
}

// BareCall reports whether a reply consists only of the JSON of calls to tools.
func BareCall(reply string, tools []string) bool {
	reply = strings.Trim(reply, " \t\r\n[]")
	if !strings.HasPrefix(reply, "{") && !strings.HasPrefix(reply, "```") {
		return false
	}
	reply = strings.Trim(strings.NewReplacer("```json", "", "```", "").Replace(reply), " \t\r\n[]")
	for found := false; ; found = true {
		if reply == "" {
			return found
		}
		var call struct {
			Name                  string
			Arguments, Parameters json.RawMessage
		}
		decoder := json.NewDecoder(strings.NewReader(reply))
		if decoder.Decode(&call) != nil || call.Arguments == nil && call.Parameters == nil || !slices.Contains(tools, Name(call.Name, tools)) {
			return false
		}
		reply = strings.TrimLeft(reply[decoder.InputOffset():], " \t\r\n,")
	}
}

// callStart matches the start of a call's JSON, up to its arguments.
var callStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{\s*["']name["']\s*:\s*["']([\w.-]{1,80})["']\s*,\s*["'](?:arguments|parameters)["']\s*:`)
})

// DescribedCalls returns the tools for which a reply spells out a call's JSON among other text. That may be an
// example, or a call that the model meant to make. A call with markup counts only at the start of a line,
// outside code, and not as part of a sentence.
func DescribedCalls(reply string, tools []string) (described []string) {
	if !strings.Contains(reply, "name") {
		return nil
	}
	if at := slices.IndexFunc(callMarkup, func(m markup) bool { return strings.Contains(reply, m.open) }); at >= 0 {
		tags := callMarkup[at]
		_, rest, _ := strings.Cut("\n"+quotedText().ReplaceAllString(reply, "…"), "\n"+tags.open)
		call, after, _ := strings.Cut(rest, tags.close)
		if next, _ := utf8.DecodeRuneInString(strings.TrimLeft(after, " ")); unicode.IsLower(next) {
			return nil
		}
		reply = call
	}
	for _, match := range callStart().FindAllStringSubmatch(reply, 16) {
		if name := Name(match[1], tools); slices.Contains(tools, name) {
			described = append(described, name)
		}
	}
	return described
}
