package chat

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"agent/internal/model"
	"agent/internal/model/exchange"
	"agent/internal/transcript"
)

// These are the fields in which servers send reasoning and expect it back.
const (
	inReasoningContent = "reasoning_content" // DeepSeek, llama.cpp
	inReasoning        = "reasoning"         // Ollama, vLLM, Groq
	inDetails          = "reasoning_details" // OpenRouter
	inThinkingPart     = "thinking"          // Mistral
)

// reasoningData is stored as a transcript.Reasoning's Data. Field is where the reasoning came from.
type reasoningData struct {
	Field   string   `json:"field"`
	Details []detail `json:"details,omitempty"`
}

// detail is a block of reasoning_details, or a piece of one. It is a map so that unknown fields are
// preserved.
type detail map[string]json.RawMessage

// reasoning accumulates the reasoning of one reply.
type reasoning struct {
	text strings.Builder
	data reasoningData
	// detailBytes counts the values in data.Details, and those that they replaced.
	detailBytes int
}

func (t *reasoning) size() int { return max(t.text.Len(), t.detailBytes) }

// add takes the reasoning from d and returns its text. Text that the server sends in two fields is counted
// once.
func (t *reasoning) add(d delta) string {
	var text string
	switch {
	case d.ReasoningContent != nil && *d.ReasoningContent != "":
		text, t.data.Field = *d.ReasoningContent, inReasoningContent
	case d.Reasoning != "":
		text, t.data.Field = d.Reasoning, inReasoning
	case d.Content.thinking != "":
		text, t.data.Field = d.Content.thinking, inThinkingPart
	case d.ReasoningContent != nil && t.data.Field == "":
		t.data.Field = inReasoningContent
	}
	var detailed string
	for _, piece := range d.ReasoningDetails {
		detailed += piece.text()
		for _, value := range piece {
			t.detailBytes += len(value)
		}
		if last := len(t.data.Details) - 1; last >= 0 && t.data.Details[last].isContinuedBy(piece) {
			t.data.Details[last].join(piece)
		} else if len(piece) > 0 {
			t.data.Details = append(t.data.Details, piece)
		}
	}
	text = cmp.Or(text, detailed)
	t.text.WriteString(text)
	return text
}

// finish returns the accumulated reasoning. It keeps an empty reasoning_content if the reply has calls,
// because DeepSeek rejects calls that come back without the field.
func (t *reasoning) finish(withCalls bool) []transcript.Reasoning {
	switch {
	case len(t.data.Details) > 0:
		t.data.Field = inDetails
	case t.data.Field == "", t.text.Len() == 0 && !withCalls:
		return nil
	}
	data, _ := json.Marshal(t.data)
	return []transcript.Reasoning{{Text: t.text.String(), Data: data}}
}

func (d detail) text() string { return exchange.TextOf(d["text"]) + exchange.TextOf(d["summary"]) }

// isContinuedBy reports whether piece belongs to the block d. A signature ends a block, and an encrypted
// block always comes in one piece.
func (d detail) isContinuedBy(piece detail) bool {
	return bytes.Equal(d["type"], piece["type"]) && bytes.Equal(d["index"], piece["index"]) &&
		piece["data"] == nil && (exchange.TextOf(d["signature"]) == "" || piece.text() == "")
}

func (d detail) join(piece detail) {
	for key, value := range piece {
		switch old := d[key]; {
		case exchange.TextOf(value) == "":
		case (key == "text" || key == "summary") && isString(old) && isString(value):
			// Splicing the quoted forms saves decoding the block for each piece.
			d[key] = append(old[:len(old)-1], value[1:]...)
		default:
			d[key] = value
		}
	}
}

func isString(raw json.RawMessage) bool { return len(raw) > 0 && raw[0] == '"' }

// replayReasoning puts m's reasoning in out, in the form in which it arrived, and reports whether
// there was any. Reasoning from an interrupted reply has no Data, and is not sent back.
func replayReasoning(out *message, m model.Message) bool {
	var data reasoningData
	if len(m.Reasoning) == 0 || json.Unmarshal(m.Reasoning[0].Data, &data) != nil {
		return false
	}
	switch text := m.Reasoning[0].Text; data.Field {
	case inReasoningContent:
		out.ReasoningContent = &text
	case inReasoning:
		out.Reasoning = &text
	case inDetails:
		out.ReasoningDetails = data.Details
	case inThinkingPart:
		parts := []part{{Type: "thinking", Thinking: []part{textPart(text)}}}
		if !exchange.IsBlank(m.Text) {
			parts = append(parts, textPart(m.Text))
		}
		out.Content = parts
	default:
		return false
	}
	return true
}
