package exchange

import (
	"encoding/json"
	"slices"

	"agent/internal/model"
	"agent/internal/transcript"
)

// Kind says what a Part is.
type Kind string

// The kinds of a Part.
const (
	Text    Kind = "text"
	Thought Kind = "thought"
	Call    Kind = "call"
)

// Part is a piece of a reply. A journal keeps text, reasoning and calls apart,
// while an API wants them back in the order in which they came.
type Part struct {
	Kind Kind
	Text string
	Call transcript.Call
	// Native is what the API needs back with the part. A thought without it stays behind.
	Native json.RawMessage
}

// place is the Data of a Reasoning or a Call: where its part stood.
type place struct {
	API      string `json:"api"`
	Kind     Kind   `json:"kind"`
	Position int    `json:"position"`
	// From and To are offsets in the reply's text, and equal unless the part is text.
	From   int             `json:"from,omitempty"`
	To     int             `json:"to,omitempty"`
	Native json.RawMessage `json:"native,omitempty"`
}

// Join makes a reply of parts that came through api. Text that has something
// native to it leaves a Reasoning with no text.
func Join(api string, parts []Part) model.Reply {
	var reply model.Reply
	parts = mergeAnnouncedCalls(parts)
	for i, part := range parts {
		from := len(reply.Text)
		if part.Kind == Text {
			reply.Text += part.Text
		}
		data, _ := json.Marshal(place{api, part.Kind, i, from, len(reply.Text), part.Native})
		switch {
		case part.Kind == Call:
			// Plain calls at the end are where Split would put them.
			if slices.ContainsFunc(parts[i:], func(p Part) bool { return p.Kind != Call || p.Native != nil }) {
				part.Call.Data = data
			}
			reply.Calls = append(reply.Calls, part.Call)
		case part.Kind == Thought && part.Native != nil:
			reply.Reasoning = append(reply.Reasoning, transcript.Reasoning{Text: part.Text, Data: data})
		case part.Kind == Thought && part.Text != "":
			reply.Reasoning = append(reply.Reasoning, transcript.Reasoning{Text: part.Text})
		case part.Native != nil:
			reply.Reasoning = append(reply.Reasoning, transcript.Reasoning{Data: data})
		}
	}
	return reply
}

// Split undoes Join, but for blank text. A message from elsewhere gives its text
// and then its calls.
func Split(api string, m model.Message) []Part {
	type placed struct {
		place
		part Part
	}
	var known []placed
	locate := func(data json.RawMessage, part Part) bool {
		var at place
		if json.Unmarshal(data, &at) != nil || at.API != api {
			return false
		}
		part.Kind, part.Native = at.Kind, at.Native
		known = append(known, placed{at, part})
		return true
	}
	for _, block := range m.Reasoning {
		locate(block.Data, Part{Text: block.Text})
	}
	var last []Part
	for _, call := range m.Calls {
		if part := (Part{Kind: Call, Call: call}); !locate(call.Data, part) {
			last = append(last, part)
		}
	}
	slices.SortStableFunc(known, func(a, b placed) int { return a.Position - b.Position })

	var parts []Part
	var done int
	textUpTo := func(end int, native json.RawMessage) {
		end = min(max(end, done), len(m.Text))
		if text := m.Text[done:end]; !Blank(text) {
			parts = append(parts, Part{Kind: Text, Text: text, Native: native})
		}
		done = end
	}
	for _, k := range known {
		if textUpTo(k.From, nil); k.Kind == Text {
			textUpTo(k.To, k.Native)
		} else {
			parts = append(parts, k.part)
		}
	}
	textUpTo(len(m.Text), nil)
	return append(parts, last...)
}
