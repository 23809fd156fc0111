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

// separator goes between the messages of one reply, and between the summaries of one reasoning item.
const separator = "\n\n"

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

// itemLabel holds the fields that must be sent back with a message or a call.
type itemLabel struct {
	ID string `json:"id,omitempty"`
	// Phase distinguishes commentary during the work from the final answer.
	Phase string `json:"phase,omitempty"`
}

type item struct {
	itemLabel
	Type, Name, Arguments string
	CallID                string `json:"call_id"`
	Encrypted             string `json:"encrypted_content"`
	Summary, Content      []struct{ Text, Refusal string }
}

// accumulator implements exchange.Accumulator for the Responses API. It uses the deltas for display, but
// builds the reply from the finished items, because only they hold all of the encrypted reasoning.
type accumulator struct {
	items []json.RawMessage
	// streamed is the text of the deltas. It is used if the server never finishes the message item.
	streamed strings.Builder
	// arguments maps an item's ID to its streamed arguments. They are used if the finished item has none.
	arguments map[string][]byte
	// These identify the item and summary of the latest delta of each kind. A change calls for a
	// separator.
	textSource, reasoningSource string
	// The items repeat the deltas, so their sizes are counted separately and not added.
	deltaBytes, itemBytes int
	end                   *response
}

func (a *accumulator) Add(data []byte) (delta transcript.Delta, err error) {
	var ev event
	if err := exchange.Decode(data, &ev); err != nil {
		return delta, err
	}
	separated := func(latest *string) string {
		before := *latest
		*latest = fmt.Sprint(ev.ItemID, " ", ev.SummaryIndex)
		if before != "" && before != *latest {
			return separator + ev.Delta
		}
		return ev.Delta
	}
	a.deltaBytes += len(ev.Delta)
	switch ev.Type {
	case "response.output_text.delta", "response.refusal.delta":
		delta.Text = separated(&a.textSource)
		a.streamed.WriteString(delta.Text)
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		delta.Reasoning = separated(&a.reasoningSource)
	case "response.function_call_arguments.delta":
		a.addArguments(ev)
	case "response.output_item.done":
		a.items = append(a.items, ev.Item)
		a.itemBytes += exchange.PartSize + len(ev.Item)
	case "response.completed", "response.incomplete":
		ev.Response.Status = cmp.Or(ev.Response.Status, strings.TrimPrefix(ev.Type, "response."))
		a.end = &ev.Response
	case "response.failed":
		err = exchange.ErrAborted
		if exchange.TextOf(ev.Response.Error) != "" {
			err = exchange.EventError(ev.Response.Error)
		}
	case "error", "":
		// llama.cpp gives an error no type.
		if ev.Type != "" || exchange.TextOf(ev.Error) != "" {
			err = exchange.EventError(data)
		}
	}
	return delta, err
}

func (a *accumulator) addArguments(ev event) {
	if _, known := a.arguments[ev.ItemID]; !known {
		a.deltaBytes += exchange.PartSize + len(ev.ItemID)
	}
	a.arguments[ev.ItemID] = append(a.arguments[ev.ItemID], ev.Delta...)
}

func (a *accumulator) Size() int { return max(a.deltaBytes, a.itemBytes) }

func (a *accumulator) Finished() bool { return a.end != nil }

func (a *accumulator) Reply() (model.Reply, error) {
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
				part.Text = separator + part.Text
			}
			parts = append(parts, part)
		}
	}
	if !slices.ContainsFunc(parts, isText) && a.streamed.Len() > 0 {
		parts = append(parts, exchange.Part{Kind: exchange.Text, Text: a.streamed.String()})
	}
	// The labels are worth storing only if the reply has reasoning or a phase.
	if !slices.ContainsFunc(parts, func(p exchange.Part) bool {
		return p.Kind == exchange.Reasoning || strings.Contains(string(p.Native), `"phase"`)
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

func (a *accumulator) partOf(raw json.RawMessage) (part exchange.Part, ok bool) {
	var it item
	_ = json.Unmarshal(raw, &it) // A field of an unexpected type is left empty.
	var texts []string
	for _, piece := range append(it.Summary, it.Content...) {
		texts = append(texts, piece.Text+piece.Refusal)
	}
	native, _ := json.Marshal(it.itemLabel)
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
		part = exchange.Part{Kind: exchange.Reasoning, Text: strings.Join(texts, separator)}
		// An item with neither only refers to reasoning that the server did not store, so it cannot be
		// sent back.
		if it.Encrypted != "" || len(it.Content) > 0 {
			part.Native = raw
		}
		return part, true
	}
	return part, false
}
