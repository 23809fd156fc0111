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
	Text      Kind = "text"
	Reasoning Kind = "thought"
	Call      Kind = "call"
)

// Part is a piece of a reply. The journal stores a reply's text, reasoning and calls separately, but an
// API wants them back in their original order. Join and Split convert between the two forms.
type Part struct {
	Kind Kind
	Text string
	Call transcript.Call
	// Native is API-specific data, such as a signature, that must be sent back with the part. Reasoning
	// that has none is not sent back.
	Native json.RawMessage
}

// partPosition records where a part came in its reply. It is stored as the Data of a transcript.Reasoning
// or a transcript.Call.
type partPosition struct {
	API      string `json:"api"`
	Kind     Kind   `json:"kind"`
	Position int    `json:"position"`
	// From and To are offsets in the reply's text, and equal unless the part is text.
	From   int             `json:"from,omitempty"`
	To     int             `json:"to,omitempty"`
	Native json.RawMessage `json:"native,omitempty"`
}

// Join makes a reply from the parts that api sent. A text part's Native data is stored in a
// transcript.Reasoning that has no text.
func Join(api string, parts []Part) model.Reply {
	var reply model.Reply
	parts = mergeAnnouncedCalls(parts)
	for i, part := range parts {
		from := len(reply.Text)
		if part.Kind == Text {
			reply.Text += part.Text
		}
		data, _ := json.Marshal(partPosition{api, part.Kind, i, from, len(reply.Text), part.Native})
		switch {
		case part.Kind == Call:
			// Split puts calls with no position at the end, so the last calls need no Data unless they
			// have Native data.
			if slices.ContainsFunc(parts[i:], func(p Part) bool { return p.Kind != Call || p.Native != nil }) {
				part.Call.Data = data
			}
			reply.Calls = append(reply.Calls, part.Call)
		case part.Kind == Reasoning && part.Native != nil:
			reply.Reasoning = append(reply.Reasoning, transcript.Reasoning{Text: part.Text, Data: data})
		case part.Kind == Reasoning && part.Text != "":
			reply.Reasoning = append(reply.Reasoning, transcript.Reasoning{Text: part.Text})
		case part.Native != nil:
			reply.Reasoning = append(reply.Reasoning, transcript.Reasoning{Data: data})
		}
	}
	return reply
}

// Split is the inverse of Join, except that it drops blank text. A message that came from another API
// yields its text and then its calls.
func Split(api string, m model.Message) []Part {
	type placed struct {
		partPosition
		part Part
	}
	var known []placed
	locate := func(data json.RawMessage, part Part) bool {
		var at partPosition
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
		if text := m.Text[done:end]; !IsBlank(text) {
			parts = append(parts, Part{Kind: Text, Text: text, Native: native})
		}
		done = end
	}
	for _, k := range known {
		textUpTo(k.From, nil)
		if k.Kind == Text {
			textUpTo(k.To, k.Native)
		} else {
			parts = append(parts, k.part)
		}
	}
	textUpTo(len(m.Text), nil)
	return append(parts, last...)
}
