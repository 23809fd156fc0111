package chat

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"agent/internal/model/exchange"
	"agent/internal/transcript"
)

// The places in which servers put reasoning, and expect it back.
const (
	inReasoningContent = "reasoning_content" // DeepSeek, llama.cpp
	inReasoning        = "reasoning"         // Ollama, vLLM, Groq
	inDetails          = "reasoning_details" // OpenRouter
	inThinkingPart     = "thinking"          // Mistral
)

// thoughtData is a Reasoning's Data.
type thoughtData struct {
	Field   string   `json:"field"`
	Details []detail `json:"details,omitempty"`
}

// detail is a block of reasoning_details, or a piece of one. Fields that we do
// not know are kept.
type detail map[string]json.RawMessage

// thought gathers the reasoning of one reply.
type thought struct {
	text strings.Builder
	data thoughtData
	// detailBytes counts the values in data.Details, and those that they replaced.
	detailBytes int
}

func (t *thought) size() int { return max(t.text.Len(), t.detailBytes) }

// add returns the reasoning text of d. A server that sends the same text in two
// places has it counted once.
func (t *thought) add(d delta) string {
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
		if last := len(t.data.Details) - 1; last >= 0 && t.data.Details[last].goesOnWith(piece) {
			t.data.Details[last].join(piece)
		} else if len(piece) > 0 {
			t.data.Details = append(t.data.Details, piece)
		}
	}
	text = cmp.Or(text, detailed)
	t.text.WriteString(text)
	return text
}

// finish keeps an empty reasoning_content that came with calls, since DeepSeek
// refuses those calls without the field.
func (t *thought) finish(withCalls bool) []transcript.Reasoning {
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

// goesOnWith says whether piece is more of d. A signature covers a whole block
// and ends it; an encrypted block comes in one piece.
func (d detail) goesOnWith(piece detail) bool {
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

// replay returns the field of an assistant message that gives its reasoning back
// in the place where it came, or nil. Reasoning that was cut short has no Data,
// and stays behind.
func replay(blocks []transcript.Reasoning, reply string) map[string]any {
	var data thoughtData
	if len(blocks) == 0 || json.Unmarshal(blocks[0].Data, &data) != nil {
		return nil
	}
	switch text := blocks[0].Text; data.Field {
	case inReasoningContent, inReasoning:
		return map[string]any{data.Field: text}
	case inDetails:
		return map[string]any{inDetails: data.Details}
	case inThinkingPart:
		type part = map[string]any
		parts := []part{{"type": "thinking", "thinking": []part{{"type": "text", "text": text}}}}
		if !exchange.Blank(reply) {
			parts = append(parts, part{"type": "text", "text": reply})
		}
		return map[string]any{"content": parts}
	}
	return nil
}
