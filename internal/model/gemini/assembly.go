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

// run is a call, or the pieces of text or of thought that came in a row.
type run struct {
	kind      exchange.Kind
	text      strings.Builder
	call      *call
	signature string
}

type assembly struct {
	runs   []*run
	size   int
	usage  transcript.Usage
	reason string
}

func (a *assembly) Add(data []byte) (delta transcript.Delta, err error) {
	var ev event
	if err := exchange.Decode(data, &ev); err != nil {
		return delta, err
	}
	if exchange.TextOf(ev.Error) != "" {
		return delta, exchange.Refusal(data)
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
			a.runs = append(a.runs, &run{kind: exchange.Call, call: p.Call, signature: p.Signature})
		case p.Thought:
			delta.Reasoning += a.extend(exchange.Thought, p)
		default:
			delta.Text += a.extend(exchange.Text, p)
		}
	}
	return delta, nil
}

// extend returns p's text. The signature of a text comes with its first piece,
// or in an empty piece after its last.
func (a *assembly) extend(kind exchange.Kind, p part) string {
	last := len(a.runs) - 1
	if last < 0 || a.runs[last].kind != kind || a.runs[last].signature != "" && p.Signature != "" {
		if p.Text == "" {
			return ""
		}
		a.runs, last = append(a.runs, &run{kind: kind}), last+1
	}
	a.runs[last].text.WriteString(p.Text)
	a.runs[last].signature += p.Signature
	return p.Text
}

func (a *assembly) Size() int { return a.size + exchange.PartSize*len(a.runs) }

func (a *assembly) Finished() bool { return a.reason != "" }

func (a *assembly) Reply() (model.Reply, error) {
	switch a.reason {
	case "STOP", "MAX_TOKENS":
	case "SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT":
		return model.Reply{}, exchange.Filtered(a.reason)
	default:
		// Most often this is a malformed call, which another try gets right.
		return model.Reply{}, fmt.Errorf("%w (%s)", exchange.ErrAbandoned, a.reason)
	}
	var parts []exchange.Part
	for _, r := range a.runs {
		p, own := exchange.Part{Kind: r.kind, Text: r.text.String()}, seal{Signature: r.signature}
		if r.call != nil {
			p.Call, own.ID = transcript.Call{ID: r.call.ID, Name: r.call.Name, Arguments: r.call.Args}, r.call.ID
		}
		if own != (seal{}) {
			p.Native, _ = json.Marshal(own)
		}
		parts = append(parts, p)
	}
	reply := exchange.Join(config.GeminiAPI, parts)
	reply.Usage, reply.Truncated = a.usage, a.reason == "MAX_TOKENS"
	return reply, nil
}
