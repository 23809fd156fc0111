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
	Block   piece `json:"content_block"`
	Delta   piece
	Error   json.RawMessage
}

// piece is the start of a block, more of one, or the end of the message.
type piece struct {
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

// seal is what a thinking block needs back beside its text.
type seal struct {
	Signature string `json:"signature,omitempty"`
	Redacted  string `json:"redacted,omitempty"`
}

type block struct {
	index int
	start piece
	// body is the text, the thinking or the arguments.
	body, signature strings.Builder
}

type assembly struct {
	blocks []*block
	size   int
	usage  usage
	end    piece
}

func (a *assembly) Add(data []byte) (transcript.Delta, error) {
	// A count replaces the one before, and one that is left out stands.
	ev := event{Usage: &a.usage}
	ev.Message.Usage = &a.usage
	if err := exchange.Decode(data, &ev); err != nil {
		return transcript.Delta{}, err
	}
	switch {
	case ev.Type == "error", exchange.TextOf(ev.Error) != "", ev.Type == "" && strings.Contains(string(data), `"message"`):
		// llama.cpp sends the error's object bare.
		return transcript.Delta{}, exchange.Refusal(data)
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

func (b *block) add(p piece) transcript.Delta {
	b.body.WriteString(p.Text + p.Thinking + p.PartialJSON)
	b.signature.WriteString(p.Signature)
	return transcript.Delta{Text: p.Text, Reasoning: p.Thinking}
}

func (a *assembly) Size() int { return a.size }

func (a *assembly) Finished() bool { return a.end.StopReason != "" }

func (a *assembly) Reply() (model.Reply, error) {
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
			// The start holds {} until the arguments come, and from some servers all of them.
			if !truncated && (body == "" || exchange.NoArguments([]byte(body)) && !exchange.NoArguments(b.start.Input)) {
				body = string(b.start.Input)
			}
			parts = append(parts, exchange.Part{Kind: exchange.Call, Call: transcript.Call{ID: b.start.ID, Name: b.start.Name, Arguments: []byte(body)}})
		case "thinking", "redacted_thinking":
			part := exchange.Part{Kind: exchange.Thought, Text: body}
			// A local server signs nothing. At Anthropic, an unsigned block was cut short.
			if s := (seal{b.signature.String(), b.start.Data}); s != (seal{}) || !truncated && body != "" {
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
