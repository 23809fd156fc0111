package responses

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/exchange"
	"agent/internal/transcript"
)

// gap parts the messages of one reply, and the summaries of one thought.
const gap = "\n\n"

// event has the fields of every kind of event.
type event struct {
	Type, Delta  string
	ItemID       string `json:"item_id"`
	SummaryIndex int    `json:"summary_index"`
	Item, Error  json.RawMessage
	Response     response
}

type response struct {
	Status     string
	Output     []json.RawMessage
	Error      json.RawMessage
	Incomplete struct{ Reason string } `json:"incomplete_details"`
	Usage      struct {
		Input   int `json:"input_tokens"`
		Output  int `json:"output_tokens"`
		Details struct {
			Cached  int `json:"cached_tokens"`
			Written int `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
		Cost float64
	}
}

// label is what a message or a call needs back.
type label struct {
	ID string `json:"id,omitempty"`
	// Phase tells a remark on the way from the answer.
	Phase string `json:"phase,omitempty"`
}

type item struct {
	label
	Type, Name, Arguments string
	CallID                string `json:"call_id"`
	Encrypted             string `json:"encrypted_content"`
	Summary, Content      []struct{ Text, Refusal string }
}

// assembly shows the deltas, and makes the reply of the finished items: only
// those hold all of the encrypted reasoning.
type assembly struct {
	items []json.RawMessage
	// streamed stands in for a message that the server never finishes.
	streamed strings.Builder
	// arguments are each call's streamed arguments, by its item's ID. They stand in
	// for those of a finished item that has none.
	arguments map[string][]byte
	// These name the source of the latest delta of each kind.
	textSource, thoughtSource string
	// The deltas and the items say the same, so each has its own count of bytes.
	deltaBytes, itemBytes int
	end                   *response
}

func (a *assembly) Add(data []byte) (delta transcript.Delta, err error) {
	var ev event
	if err := exchange.Decode(data, &ev); err != nil {
		return delta, err
	}
	from := func(latest *string) string {
		before := *latest
		if *latest = fmt.Sprint(ev.ItemID, " ", ev.SummaryIndex); before != "" && before != *latest {
			return gap + ev.Delta
		}
		return ev.Delta
	}
	a.deltaBytes += len(ev.Delta)
	switch ev.Type {
	case "response.output_text.delta", "response.refusal.delta":
		delta.Text = from(&a.textSource)
		a.streamed.WriteString(delta.Text)
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		delta.Reasoning = from(&a.thoughtSource)
	case "response.function_call_arguments.delta":
		a.addArguments(ev)
	case "response.output_item.done":
		a.items = append(a.items, ev.Item)
		a.itemBytes += exchange.PartSize + len(ev.Item)
	case "response.completed", "response.incomplete":
		ev.Response.Status = cmp.Or(ev.Response.Status, strings.TrimPrefix(ev.Type, "response."))
		a.end = &ev.Response
	case "response.failed":
		if err = exchange.ErrAbandoned; exchange.TextOf(ev.Response.Error) != "" {
			err = exchange.Refusal(ev.Response.Error)
		}
	case "error", "":
		// llama.cpp gives an error no type.
		if ev.Type != "" || exchange.TextOf(ev.Error) != "" {
			err = exchange.Refusal(data)
		}
	}
	return delta, err
}

func (a *assembly) addArguments(ev event) {
	if a.arguments == nil {
		a.arguments = map[string][]byte{}
	}
	if _, known := a.arguments[ev.ItemID]; !known {
		a.deltaBytes += exchange.PartSize + len(ev.ItemID)
	}
	a.arguments[ev.ItemID] = append(a.arguments[ev.ItemID], ev.Delta...)
}

func (a *assembly) Size() int { return max(a.deltaBytes, a.itemBytes) }

func (a *assembly) Finished() bool { return a.end != nil }

func (a *assembly) Reply() (model.Reply, error) {
	if reason := a.end.Incomplete.Reason; reason == "content_filter" {
		return model.Reply{}, exchange.Filtered(reason)
	}
	if len(a.end.Output) > len(a.items) {
		a.items = a.end.Output
	}
	var parts []exchange.Part
	isText := func(p exchange.Part) bool { return p.Kind == exchange.Text }
	for _, raw := range a.items {
		if part, ok := a.partOf(raw); ok {
			if part.Text != "" && slices.ContainsFunc(parts, func(p exchange.Part) bool { return p.Kind == part.Kind && p.Text != "" }) {
				part.Text = gap + part.Text
			}
			parts = append(parts, part)
		}
	}
	if !slices.ContainsFunc(parts, isText) && a.streamed.Len() > 0 {
		parts = append(parts, exchange.Part{Kind: exchange.Text, Text: a.streamed.String()})
	}
	// A label matters only beside reasoning, or when it has a phase.
	if !slices.ContainsFunc(parts, func(p exchange.Part) bool {
		return p.Kind == exchange.Thought || strings.Contains(string(p.Native), `"phase"`)
	}) {
		for i := range parts {
			parts[i].Native = nil
		}
	}
	reply, u := exchange.Join(config.ResponsesAPI, parts), a.end.Usage
	reply.Truncated = a.end.Status == "incomplete"
	reply.Usage = transcript.Usage{InputTokens: u.Input, OutputTokens: u.Output, CachedTokens: u.Details.Cached, CacheWriteTokens: u.Details.Written, Cost: u.Cost}
	return reply, nil
}

func (a *assembly) partOf(raw json.RawMessage) (part exchange.Part, ok bool) {
	var it item
	_ = json.Unmarshal(raw, &it) // a field that does not fit stays empty
	var texts []string
	for _, piece := range append(it.Summary, it.Content...) {
		texts = append(texts, piece.Text+piece.Refusal)
	}
	native, _ := json.Marshal(it.label)
	switch it.Type {
	case "message":
		text := strings.Join(texts, "")
		return exchange.Part{Kind: exchange.Text, Text: text, Native: native}, text != ""
	case "function_call":
		if streamed := a.arguments[it.ID]; it.ID != "" && len(streamed) > 0 && exchange.NoArguments([]byte(it.Arguments)) {
			it.Arguments = string(streamed)
		}
		return exchange.Part{Kind: exchange.Call, Call: transcript.Call{ID: it.CallID, Name: it.Name, Arguments: []byte(it.Arguments)}, Native: native}, true
	case "reasoning":
		part = exchange.Part{Kind: exchange.Thought, Text: strings.Join(texts, gap)}
		// With neither, the item is only a name for something that was not stored.
		if it.Encrypted != "" || len(it.Content) > 0 {
			part.Native = raw
		}
		return part, true
	}
	return part, false
}
