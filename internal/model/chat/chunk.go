package chat

import (
	"encoding/json"

	"agent/internal/model/exchange"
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
