package anthropic

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/exchange"
	"agent/internal/transcript"
)

// event has the fields of every kind of event.
type event struct {
	Type    string
	Index   int
	Message struct{ Usage *usage }
	Usage   *usage
	Block   fragment `json:"content_block"`
	Delta   fragment
	Error   json.RawMessage
}

// fragment holds the start of a block, a delta of a block, or the end of the message.
type fragment struct {
	Type, ID, Name                  string
	Text, Thinking, Signature, Data string
	Input                           json.RawMessage
	PartialJSON                     string                                 `json:"partial_json"`
	StopReason                      sdk.StopReason                         `json:"stop_reason"`
	StopDetails                     struct{ Category, Explanation string } `json:"stop_details"`
}

type usage struct {
	Input   int `json:"input_tokens"`
	Output  int `json:"output_tokens"`
	Read    int `json:"cache_read_input_tokens"`
	Written int `json:"cache_creation_input_tokens"`
}

// thinkingData is what must be sent back with a thinking block's text.
type thinkingData struct {
	Signature string `json:"signature,omitempty"`
	Redacted  string `json:"redacted,omitempty"`
}

type block struct {
	index int
	start fragment
	// body is the text, the thinking or the arguments.
	body, signature strings.Builder
}

// accumulator implements exchange.Accumulator for the Messages API.
type accumulator struct {
	blocks []*block
	size   int
	usage  usage
	end    fragment
}

func (a *accumulator) Add(data []byte) (transcript.Delta, error) {
	// Decoding straight into a.usage overwrites the counts that the event has, and keeps the others.
	ev := event{Usage: &a.usage}
	ev.Message.Usage = &a.usage
	if err := exchange.Decode(data, &ev); err != nil {
		return transcript.Delta{}, err
	}
	switch {
	case ev.Type == "error", exchange.TextOf(ev.Error) != "", ev.Type == "" && strings.Contains(string(data), `"message"`):
		// llama.cpp sends the error object without the event around it.
		return transcript.Delta{}, exchange.EventError(data)
	case ev.Type == "content_block_start":
		b := &block{index: ev.Index, start: ev.Block}
		a.blocks = append(a.blocks, b)
		a.size += exchange.PartSize + len(data)
		return b.add(ev.Block), nil
	case ev.Type == "content_block_delta":
		for _, b := range slices.Backward(a.blocks) {
			if b.index == ev.Index {
				a.size += len(ev.Delta.Text) + len(ev.Delta.Thinking) + len(ev.Delta.PartialJSON) + len(ev.Delta.Signature)
				return b.add(ev.Delta), nil
			}
		}
	case ev.Type == "message_delta" && ev.Delta.StopReason != "":
		a.end = ev.Delta
	}
	return transcript.Delta{}, nil
}

func (b *block) add(p fragment) transcript.Delta {
	b.body.WriteString(p.Text + p.Thinking + p.PartialJSON)
	b.signature.WriteString(p.Signature)
	return transcript.Delta{Text: p.Text, Reasoning: p.Thinking}
}

func (a *accumulator) Size() int { return a.size }

func (a *accumulator) Finished() bool { return a.end.StopReason != "" }

func (a *accumulator) Reply() (model.Reply, error) {
	stop := a.end.StopReason
	if stop == sdk.StopReasonRefusal {
		return model.Reply{}, exchange.Filtered(cmp.Or(a.end.StopDetails.Explanation, a.end.StopDetails.Category, "refusal"))
	}
	truncated := stop == sdk.StopReasonMaxTokens || stop == sdk.StopReasonModelContextWindowExceeded
	var parts []exchange.Part
	for _, b := range a.blocks {
		switch body := b.body.String(); b.start.Type {
		case "text":
			parts = append(parts, exchange.Part{Kind: exchange.Text, Text: body})
		case "tool_use":
			// The block's start usually has {} as its input, but some servers put all the arguments there.
			if !truncated && (body == "" || exchange.NoArguments([]byte(body)) && !exchange.NoArguments(b.start.Input)) {
				body = string(b.start.Input)
			}
			parts = append(parts, exchange.Part{Kind: exchange.Call, Call: transcript.Call{ID: b.start.ID, Name: b.start.Name, Arguments: []byte(body)}})
		case "thinking", "redacted_thinking":
			part := exchange.Part{Kind: exchange.Reasoning, Text: body}
			// A local server sends no signatures. From Anthropic, a block without one was truncated and
			// cannot be sent back.
			if s := (thinkingData{b.signature.String(), b.start.Data}); s != (thinkingData{}) || !truncated && body != "" {
				part.Native, _ = json.Marshal(s)
			}
			parts = append(parts, part)
		}
	}
	reply, u := exchange.Join(config.MessagesAPI, parts), a.usage
	reply.Truncated = truncated
	reply.Usage = transcript.Usage{InputTokens: u.Input + u.Read + u.Written, OutputTokens: u.Output, CachedTokens: u.Read, CacheWriteTokens: u.Written}
	return reply, nil
}
