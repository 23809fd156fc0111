package chat

import (
	"cmp"
	"fmt"
	"strings"

	"agent/internal/model"
	"agent/internal/model/exchange"
	"agent/internal/transcript"
)

// assembly puts a reply together from the events of its stream.
type assembly struct {
	model        string
	text         strings.Builder
	thought      thought
	calls        callList
	callBytes    int
	usage        transcript.Usage
	finishReason string
}

func (a *assembly) Add(data []byte) (transcript.Delta, error) {
	var c chunk
	if err := exchange.Decode(data, &c); err != nil {
		return transcript.Delta{}, err
	}
	if c.Object == "error" || exchange.TextOf(c.Error) != "" {
		return transcript.Delta{}, exchange.Refusal(data)
	}
	if u := c.Usage; u != nil {
		a.usage = transcript.Usage{
			InputTokens: u.Prompt,
			// Some servers count reasoning in the total alone.
			OutputTokens:     max(u.Completion, u.Total-u.Prompt),
			CachedTokens:     cmp.Or(u.PromptDetails.Cached, u.CacheHits),
			CacheWriteTokens: u.PromptDetails.Written,
			Cost:             u.Cost,
		}
	}
	if len(c.Choices) == 0 {
		return transcript.Delta{}, nil
	}
	d := c.Choices[0].Delta
	a.finishReason = cmp.Or(a.finishReason, c.Choices[0].FinishReason)
	for _, fragment := range d.ToolCalls {
		a.callBytes += a.calls.add(fragment)
	}
	text := d.Content.text + d.Refusal
	a.text.WriteString(text)
	return transcript.Delta{Text: text, Reasoning: a.thought.add(d)}, nil
}

func (a *assembly) Size() int {
	return a.text.Len() + a.thought.size() + a.callBytes + exchange.PartSize*len(a.calls)
}

func (a *assembly) Finished() bool { return a.finishReason != "" }

func (a *assembly) Reply() (model.Reply, error) {
	reply := model.Reply{Text: a.text.String(), Calls: a.calls.finish(a.model), Usage: a.usage}
	reply.Reasoning = a.thought.finish(len(reply.Calls) > 0)
	// Gemini puts its own reason after the prefix.
	switch strings.ToLower(strings.TrimPrefix(a.finishReason, "function_call_filter: ")) {
	case "error", "abort", "insufficient_system_resource", "network_error", "malformed_function_call":
		return model.Reply{}, fmt.Errorf("%w (%s)", exchange.ErrAbandoned, a.finishReason)
	case "model_context_window_exceeded":
		return model.Reply{}, exchange.ErrWindowFull
	case "content_filter", "sensitive", "safety":
		return model.Reply{}, exchange.Filtered(a.finishReason)
	case "length", "max_tokens", "model_length":
		reply.Truncated = true
	}
	return reply, nil
}
