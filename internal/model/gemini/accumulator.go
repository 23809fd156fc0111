package gemini

import (
	"encoding/json"
	"fmt"
	"strings"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/exchange"
	"agent/internal/transcript"
)

// segment is one call, or consecutive pieces of text or of reasoning.
type segment struct {
	kind      exchange.Kind
	text      strings.Builder
	call      *call
	signature string
}

// accumulator implements exchange.Accumulator for Gemini's API.
type accumulator struct {
	segments []*segment
	size     int
	usage    transcript.Usage
	reason   string
}

func (a *accumulator) Add(data []byte) (delta transcript.Delta, err error) {
	var ev event
	if err := exchange.Decode(data, &ev); err != nil {
		return delta, err
	}
	if exchange.TextOf(ev.Error) != "" {
		return delta, exchange.EventError(data)
	}
	if reason := ev.PromptFeedback.BlockReason; reason != "" {
		return delta, exchange.Filtered(reason)
	}
	if u := ev.UsageMetadata; u.PromptTokenCount > 0 {
		a.usage = transcript.Usage{
			InputTokens:  u.PromptTokenCount + u.ToolUsePromptTokenCount,
			OutputTokens: u.CandidatesTokenCount + u.ThoughtsTokenCount,
			CachedTokens: u.CachedContentTokenCount,
		}
	}
	if len(ev.Candidates) == 0 {
		return delta, nil
	}
	if reason := ev.Candidates[0].FinishReason; reason != "" && reason != "FINISH_REASON_UNSPECIFIED" {
		a.reason = reason
	}
	for _, p := range ev.Candidates[0].Content.Parts {
		a.size += len(p.Text) + len(p.Signature)
		switch {
		case p.Call != nil:
			a.size += len(p.Call.ID) + len(p.Call.Name) + len(p.Call.Args)
			a.segments = append(a.segments, &segment{kind: exchange.Call, call: p.Call, signature: p.Signature})
		case p.Thought:
			delta.Reasoning += a.extend(exchange.Reasoning, p)
		default:
			delta.Text += a.extend(exchange.Text, p)
		}
	}
	return delta, nil
}

// extend appends p to the last segment or starts a new one, and returns p's text. A text's signature
// arrives with its first piece, or in an empty piece after its last.
func (a *accumulator) extend(kind exchange.Kind, p part) string {
	last := len(a.segments) - 1
	if last < 0 || a.segments[last].kind != kind || a.segments[last].signature != "" && p.Signature != "" {
		if p.Text == "" {
			return ""
		}
		a.segments, last = append(a.segments, &segment{kind: kind}), last+1
	}
	a.segments[last].text.WriteString(p.Text)
	a.segments[last].signature += p.Signature
	return p.Text
}

func (a *accumulator) Size() int { return a.size + exchange.PartSize*len(a.segments) }

func (a *accumulator) Finished() bool { return a.reason != "" }

func (a *accumulator) Reply() (model.Reply, error) {
	switch a.reason {
	case "STOP", "MAX_TOKENS":
	case "SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT":
		return model.Reply{}, exchange.Filtered(a.reason)
	default:
		// This is usually a malformed call, which a retry gets right.
		return model.Reply{}, fmt.Errorf("%w (%s)", exchange.ErrAborted, a.reason)
	}
	var parts []exchange.Part
	for _, r := range a.segments {
		p, data := exchange.Part{Kind: r.kind, Text: r.text.String()}, partData{Signature: r.signature}
		if r.call != nil {
			p.Call, data.ID = transcript.Call{ID: r.call.ID, Name: r.call.Name, Arguments: r.call.Args}, r.call.ID
		}
		if data != (partData{}) {
			p.Native, _ = json.Marshal(data)
		}
		parts = append(parts, p)
	}
	reply := exchange.Join(config.GeminiAPI, parts)
	reply.Usage, reply.Truncated = a.usage, a.reason == "MAX_TOKENS"
	return reply, nil
}
