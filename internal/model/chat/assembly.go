package chat

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"agent/internal/model"
	"agent/internal/transcript"
)

var (
	errCut       = errors.New("the stream closed before the reply was finished")
	errGarbled   = errors.New("the stream broke off in an event that is not JSON")
	errAbandoned = errors.New("the server gave up in the middle of the reply")
	errFiltered  = errors.New("the provider's content filter stopped the reply")
)

// assembly puts a reply together from the events of its stream.
type assembly struct {
	text         strings.Builder
	thought      thought
	calls        callList
	usage        transcript.Usage
	finishReason string
}

// add takes one event's data, and returns what it adds to the screen.
func (a *assembly) add(data []byte) (transcript.Delta, error) {
	var c chunk
	// After a field of an unexpected type, the decoder still fills in the others.
	if _, garbled := errors.AsType[*json.SyntaxError](json.Unmarshal(data, &c)); garbled {
		if a.finishReason != "" || len(bytes.TrimSpace(data)) == 0 {
			return transcript.Delta{}, nil
		}
		return transcript.Delta{}, errGarbled
	}
	if c.Object == "error" || c.Error != nil && textOf(c.Error) != "" {
		refused, _ := parseRefusal(data)
		return transcript.Delta{}, refused
	}
	if u := c.Usage; u != nil {
		a.usage = transcript.Usage{InputTokens: u.Prompt, OutputTokens: u.Completion, CachedTokens: cmp.Or(u.PromptDetails.Cached, u.CacheHits)}
	}
	if len(c.Choices) == 0 {
		return transcript.Delta{}, nil
	}
	d := c.Choices[0].Delta
	a.finishReason = cmp.Or(a.finishReason, c.Choices[0].FinishReason)
	for _, fragment := range d.ToolCalls {
		a.calls.add(fragment)
	}
	text := d.Content.text + d.Refusal
	a.text.WriteString(text)
	return transcript.Delta{Text: text, Reasoning: a.thought.add(d)}, nil
}

// finish returns the reply of the model called name, if the stream reached its end.
func (a *assembly) finish(name string) (model.Reply, error) {
	reply := model.Reply{Text: a.text.String(), Calls: a.calls.finish(name), Usage: a.usage}
	reply.Reasoning = a.thought.finish(len(reply.Calls) > 0)
	switch a.finishReason {
	case "":
		return model.Reply{}, errCut
	case "error", "abort", "insufficient_system_resource":
		return model.Reply{}, errAbandoned
	case "content_filter":
		return model.Reply{}, errFiltered
	case "length", "max_tokens", "model_length":
		reply.Truncated = true
	}
	return reply, nil
}
