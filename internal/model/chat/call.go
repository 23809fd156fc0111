package chat

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"agent/internal/model/exchange"
	"agent/internal/transcript"
)

// callFragment is a piece of a tool call. Any of its fields may be missing.
type callFragment struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name string `json:"name"`
		// Arguments is a piece of a string or, from some servers, the whole object.
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content"`
}

// callData is stored as a transcript.Call's Data. It holds Gemini's thought signature, which is sent back
// only to the model that made it.
type callData struct {
	Model string          `json:"model"`
	Extra json.RawMessage `json:"extra_content"`
}

type partialCall struct {
	index     *int
	id, name  string
	arguments []byte
	extra     json.RawMessage
}

// callList holds the calls of a reply in the order in which they began.
type callList []*partialCall

// add merges f into its call, or starts a new call. It returns the size of f's content in bytes.
func (l *callList) add(f callFragment) int {
	arguments := exchange.TextOf(f.Function.Arguments)
	call := l.latest(f)
	if call == nil || call.isEndedBy(f, arguments) {
		call = &partialCall{index: f.Index}
		*l = append(*l, call)
	}
	call.id = cmp.Or(call.id, f.ID)
	call.name = cmp.Or(call.name, f.Function.Name)
	if strings.HasPrefix(arguments, "{") && exchange.NoArguments(call.arguments) {
		call.arguments = nil
	}
	call.arguments = append(call.arguments, arguments...)
	if exchange.TextOf(f.Extra) != "" {
		call.extra = f.Extra
	}
	return len(f.ID) + len(f.Function.Name) + len(arguments) + len(f.Extra)
}

// latest returns the call that f may continue. It matches by index, or else by ID, or else takes the last
// call.
func (l callList) latest(f callFragment) *partialCall {
	for _, call := range slices.Backward(l) {
		if f.Index != nil && call.index != nil {
			if *f.Index == *call.index {
				return call
			}
		} else if f.ID == "" || f.ID == call.id {
			return call
		}
	}
	return nil
}

// isEndedBy reports whether f starts a new call instead of continuing c. Neither the index nor a name
// settles that: some servers give every call the index 0, and others repeat the name in every fragment.
func (c *partialCall) isEndedBy(f callFragment, arguments string) bool {
	name := f.Function.Name
	if name == "" || c.name == "" {
		return false
	}
	if name != c.name || f.ID != "" && c.id != "" && f.ID != c.id {
		return true
	}
	if !strings.HasPrefix(arguments, "{") || !json.Valid(c.arguments) {
		return false
	}
	// f starts a second JSON object. It belongs to the same call if one of the two objects is just {}.
	hadNone, hasNone := exchange.NoArguments(c.arguments), exchange.NoArguments([]byte(arguments))
	if f.ID != "" && f.ID == c.id {
		return !hadNone && !hasNone
	}
	return f.Index == nil || !hadNone || hasNone
}

func (l callList) finish(model string) []transcript.Call {
	var calls []transcript.Call
	for _, c := range l {
		if c.name == "" && len(c.arguments) == 0 {
			continue
		}
		call := transcript.Call{ID: c.id, Name: c.name, Arguments: exchange.RealArguments(c.arguments)}
		if c.extra != nil {
			call.Data, _ = json.Marshal(callData{Model: model, Extra: c.extra})
		}
		calls = append(calls, call)
	}
	return calls
}
