package exchange

import (
	"bytes"
	"encoding/json"
)

// Some servers announce a call with {} for its arguments, and send the real ones afterwards.

// NoArguments reports whether arguments are blank or an empty object.
func NoArguments(arguments []byte) bool {
	rest, _ := cutEmptyObject(arguments)
	return len(rest) == 0
}

// RealArguments removes an empty object that comes before or after another object.
func RealArguments(arguments []byte) []byte {
	for {
		rest, found := cutEmptyObject(arguments)
		if !found || !bytes.HasPrefix(rest, []byte("{")) {
			break
		}
		arguments = rest
	}
	if head, found := bytes.CutSuffix(arguments, []byte("{}")); found && json.Valid(head) {
		return head
	}
	return arguments
}

// cutEmptyObject returns text without leading white space and without the {} that it may start with.
func cutEmptyObject(text []byte) (rest []byte, found bool) {
	text = bytes.TrimLeft(text, whiteSpace)
	inside, opened := bytes.CutPrefix(text, []byte("{"))
	rest, closed := bytes.CutPrefix(bytes.TrimLeft(inside, whiteSpace), []byte("}"))
	if !opened || !closed {
		return text, false
	}
	return bytes.TrimLeft(rest, whiteSpace), true
}

// mergeAnnouncedCalls joins each call that was announced without arguments to the part that supplies them.
// That part repeats the call's ID, or has neither an ID nor a name.
func mergeAnnouncedCalls(parts []Part) (merged []Part) {
	for _, part := range parts {
		if part.Kind == Call {
			part.Call.Arguments = RealArguments(part.Call.Arguments)
		}
		if last := len(merged) - 1; last >= 0 && completes(part, merged[last]) {
			merged[last].Call.Arguments = part.Call.Arguments
		} else {
			merged = append(merged, part)
		}
	}
	return merged
}

// completes reports whether part supplies the arguments of the announced call.
func completes(part, announced Part) bool {
	if part.Kind != Call || announced.Kind != Call || !NoArguments(announced.Call.Arguments) {
		return false
	}
	call, first := part.Call, announced.Call
	if call.ID == "" {
		return call.Name == ""
	}
	return call.ID == first.ID && (call.Name == "" || call.Name == first.Name)
}
