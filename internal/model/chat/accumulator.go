package chat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"agent/internal/model"
	"agent/internal/model/exchange"
	"agent/internal/transcript"
)

// chunk is one event of a stream. A field whose type varies between servers is kept as raw JSON.
type chunk struct {
	Choices []struct {
		Delta        delta  `json:"delta"`
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
		CacheHits  int `json:"prompt_cache_hit_tokens"`
		Total      int `json:"total_tokens"`
		// Cost is in dollars. OpenRouter sends it.
		Cost          float64 `json:"cost"`
		PromptDetails struct {
			Cached  int `json:"cached_tokens"`
			Written int `json:"cache_write_tokens"`
		} `json:"prompt_tokens_details"`
	} `json:"usage"`
	Error  json.RawMessage `json:"error"`
	Object string          `json:"object"`
}

type delta struct {
	Content          content        `json:"content"`
	Refusal          string         `json:"refusal"`
	ReasoningContent *string        `json:"reasoning_content"`
	Reasoning        string         `json:"reasoning"`
	ReasoningDetails []detail       `json:"reasoning_details"`
	ToolCalls        []callFragment `json:"tool_calls"`
}

// content is a string or, from Mistral, an array of text and thinking parts.
type content struct {
	text, thinking string
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		c.text = exchange.TextOf(data)
		return nil
	}
	var parts []struct {
		Text     string  `json:"text"`
		Thinking content `json:"thinking"`
	}
	// A part of an unknown shape adds nothing.
	_ = json.Unmarshal(data, &parts)
	for _, p := range parts {
		c.text += p.Text
		c.thinking += p.Thinking.text
	}
	return nil
}

// accumulator implements exchange.Accumulator for Chat Completions.
type accumulator struct {
	model        string
	text         strings.Builder
	reasoning    reasoning
	calls        callList
	callBytes    int
	usage        transcript.Usage
	finishReason string
}

func (a *accumulator) Add(data []byte) (transcript.Delta, error) {
	var c chunk
	if err := exchange.Decode(data, &c); err != nil {
		return transcript.Delta{}, err
	}
	if c.Object == "error" || exchange.TextOf(c.Error) != "" {
		return transcript.Delta{}, exchange.EventError(data)
	}
	if u := c.Usage; u != nil {
		a.usage = transcript.Usage{
			InputTokens: u.Prompt,
			// Some servers count reasoning tokens only in the total.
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
	return transcript.Delta{Text: text, Reasoning: a.reasoning.add(d)}, nil
}

func (a *accumulator) Size() int {
	return a.text.Len() + a.reasoning.size() + a.callBytes + exchange.PartSize*len(a.calls)
}

func (a *accumulator) Finished() bool { return a.finishReason != "" }

func (a *accumulator) Reply() (model.Reply, error) {
	reply := model.Reply{Text: a.text.String(), Calls: a.calls.finish(a.model), Usage: a.usage}
	reply.Reasoning = a.reasoning.finish(len(reply.Calls) > 0)
	// Gemini puts its own reason after the prefix.
	switch strings.ToLower(strings.TrimPrefix(a.finishReason, "function_call_filter: ")) {
	case "error", "abort", "insufficient_system_resource", "network_error", "malformed_function_call":
		return model.Reply{}, fmt.Errorf("%w (%s)", exchange.ErrAborted, a.finishReason)
	case "model_context_window_exceeded":
		return model.Reply{}, exchange.ErrWindowFull
	case "content_filter", "sensitive", "safety":
		return model.Reply{}, exchange.Filtered(a.finishReason)
	case "length", "max_tokens", "model_length":
		reply.Truncated = true
	}
	return reply, nil
}
