package exchange

import (
	"encoding/json"
	"slices"
	"strings"

	"agent/internal/model"
	"agent/internal/transcript"
)

// thinkTags are the tags that mark reasoning inside a reply's text. A server that does not parse a model's
// reasoning leaves it at the start of the text, between such a tag and its closing form. A tag that comes
// after other text is ordinary text.
var thinkTags = []string{"<think>", "<thinking>", "<thought>"}

const whiteSpace = " \t\r\n"

// openingTag returns the think tag that text starts with, or "".
func openingTag(text string) string {
	for _, tag := range thinkTags {
		if strings.HasPrefix(text, tag) {
			return tag
		}
	}
	return ""
}

func closingTag(opening string) string { return "</" + opening[1:] }

// thinkMarkup is stored as the Data of reasoning that came in think tags. It holds the tags and the white
// space around the reasoning, so that the text can be restored byte for byte.
type thinkMarkup struct {
	Before string `json:"think_before"`
	After  string `json:"think_after,omitempty"`
}

// extractThinkTags moves tagged reasoning from the reply's text to its Reasoning.
// If a tag is never closed, all of the rest is reasoning.
func extractThinkTags(reply model.Reply) model.Reply {
	if len(reply.Reasoning) == 0 && lacksOpeningTag(reply.Text) {
		reply.Text = thinkTags[0] + reply.Text
	}
	for {
		trimmed := strings.TrimLeft(reply.Text, whiteSpace)
		tag := openingTag(trimmed)
		if tag == "" {
			break
		}
		inside := strings.TrimLeft(trimmed[len(tag):], whiteSpace)
		thought, answer, _ := strings.Cut(inside, closingTag(tag))
		answer = strings.TrimLeft(answer, whiteSpace)
		data, _ := json.Marshal(thinkMarkup{
			Before: strings.TrimSuffix(reply.Text, inside),
			After:  inside[len(thought) : len(inside)-len(answer)],
		})
		reply.Text, reply.Reasoning = answer, append(reply.Reasoning, transcript.Reasoning{Text: thought, Data: data})
	}
	if len(reply.Calls) == 0 && IsBlank(reply.Text) {
		reply.Text = ""
	}
	return reply
}

// lacksOpeningTag reports whether text starts in the middle of reasoning, as it does when the chat
// template has written the opening tag. A closing tag inside a sentence or inside code does not count.
func lacksOpeningTag(text string) bool {
	before, _, found := strings.Cut(text, closingTag(thinkTags[0]))
	return found && !strings.Contains(before, "<think") && strings.Count(before, "`")%2 == 0 && !strings.Contains(before, "```") &&
		strings.TrimRight(before, ` "'(`) == before
}

// restoreThinkTags is the inverse of extractThinkTags. MiniMax needs its reasoning back in the text. For
// models that do not, the server's chat template removes it.
func restoreThinkTags(messages []model.Message) []model.Message {
	messages = slices.Clone(messages)
	for i, m := range messages {
		var tagged string
		var others []transcript.Reasoning
		for _, block := range m.Reasoning {
			var markup thinkMarkup
			if json.Unmarshal(block.Data, &markup) == nil && markup.Before != "" {
				tagged += markup.Before + block.Text + markup.After
			} else {
				others = append(others, block)
			}
		}
		messages[i].Text, messages[i].Reasoning = tagged+m.Text, others
	}
	return messages
}

// thinkFilter does to a stream of deltas what extractThinkTags does to a whole reply.
type thinkFilter struct {
	// answering is set once the text is known to be the answer.
	answering bool
	// closing is the tag that ends the current thought, and empty outside of one.
	closing string
	// afterTag is set while white space is skipped, as it is after any tag.
	afterTag bool
	// indent is the white space at the start of the text, which is kept unless a tag follows.
	indent []byte
	// held is text that is kept back because it may be the start of a tag.
	held string
}

func (f *thinkFilter) add(delta transcript.Delta) transcript.Delta {
	if f.answering {
		return delta
	}
	text := f.held + delta.Text
	f.held, delta.Text = "", ""
	for text != "" {
		var shown string
		switch {
		case f.afterTag:
			text = strings.TrimLeft(text, whiteSpace)
			f.afterTag = text == ""
		case f.closing != "":
			shown, text = f.readThought(text)
			delta.Reasoning += shown
		default:
			delta.Text, text = f.readStart(text)
		}
	}
	return delta
}

// readStart reads text that is outside of a thought, and before any answer.
func (f *thinkFilter) readStart(text string) (answer, rest string) {
	trimmed := strings.TrimLeft(text, whiteSpace)
	f.indent = append(f.indent, text[:len(text)-len(trimmed)]...)
	if tag := openingTag(trimmed); tag != "" {
		f.closing, f.afterTag, f.indent = closingTag(tag), true, nil
		return "", trimmed[len(tag):]
	}
	if slices.ContainsFunc(thinkTags, func(tag string) bool { return strings.HasPrefix(tag, trimmed) }) {
		f.held = trimmed
		return "", ""
	}
	f.answering = true
	return string(f.indent) + trimmed, ""
}

// readThought reads text up to the closing tag.
func (f *thinkFilter) readThought(text string) (thought, rest string) {
	if thought, rest, closed := strings.Cut(text, f.closing); closed {
		f.closing, f.afterTag = "", true
		return thought, rest
	}
	if i := strings.LastIndexByte(text, '<'); i >= 0 && strings.HasPrefix(f.closing, text[i:]) {
		text, f.held = text[:i], text[i:]
	}
	return text, ""
}

// flush returns what was held back when the stream ended. White space alone is not shown.
func (f *thinkFilter) flush() transcript.Delta {
	switch {
	case f.held == "":
		return transcript.Delta{}
	case f.closing != "":
		return transcript.Delta{Reasoning: f.held}
	default:
		return transcript.Delta{Text: string(f.indent) + f.held}
	}
}
