// Package repair fixes the tool calls that a model writes carelessly: a tool's name, the syntax of its
// arguments, and their names and types. It also recognises calls that a model has written as text in its reply.
//
// A repair is made only where the call is unambiguous. Anything else is left as it is, for the tool to refuse.
// A call that needs no repair keeps its bytes.
package repair

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

var emptyObject = json.RawMessage("{}")

// Object returns the JSON object that a model meant by text, or says why there is none.
func Object(text []byte) (json.RawMessage, error) {
	text = bytes.TrimSpace(bytes.ToValidUTF8(text, []byte("\uFFFD")))
	if len(text) == 0 || string(text) == "null" {
		return emptyObject, nil
	}
	value, err := onlyValue(withoutFence(text))
	if err != nil {
		return nil, err
	}
	if inner, quoted := unquote(value); quoted { // The arguments were encoded twice.
		value, err = onlyValue([]byte(inner))
		if err != nil {
			return nil, err
		}
	}
	if value[0] != '{' {
		return nil, errors.New("they are another kind of value")
	}
	return value, nil
}

// withoutFence takes text out of a markdown code block.
func withoutFence(text []byte) []byte {
	if !bytes.HasPrefix(text, []byte("```")) {
		return text
	}
	return bytes.TrimSpace(bytes.TrimPrefix(bytes.Trim(text, "`"), []byte("json")))
}

// onlyValue returns the one JSON value in text. Some servers stream an empty
// object before the real one, or the real one twice.
func onlyValue(text []byte) (json.RawMessage, error) {
	if json.Valid(text) {
		return bytes.TrimSpace(text), nil
	}
	decoder := json.NewDecoder(bytes.NewReader(fixSyntax(text)))
	var only json.RawMessage
	for {
		var value json.RawMessage
		switch err := decoder.Decode(&value); {
		case errors.Is(err, io.EOF) && only != nil:
			return only, nil
		case err != nil:
			return nil, err
		case only == nil || isEmptyObject(only):
			only = value
		case !isEmptyObject(value) && !bytes.Equal(value, only):
			return nil, errors.New("there is more than one value; make a call for each")
		}
	}
}

func isEmptyObject(value json.RawMessage) bool {
	return value[0] == '{' && len(bytes.TrimSpace(value[1:len(value)-1])) == 0
}

// fixSyntax escapes the control characters inside strings, such as raw line
// breaks, and drops a comma that comes just before a closing bracket.
func fixSyntax(text []byte) []byte {
	fixed := make([]byte, 0, len(text))
	var inString, escaped bool
	for i, c := range text {
		switch {
		case escaped:
			escaped = false
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			escaped = true
		case inString && c == '\n':
			fixed = append(fixed, `\n`...)
			continue
		case inString && c < ' ':
			fixed = fmt.Appendf(fixed, `\u%04x`, c)
			continue
		case !inString && c == ',' && startsWithClosingBracket(text[i+1:]):
			continue
		}
		fixed = append(fixed, c)
	}
	return fixed
}

func startsWithClosingBracket(text []byte) bool {
	text = bytes.TrimLeft(text, " \t\r\n")
	return len(text) > 0 && (text[0] == '}' || text[0] == ']')
}

// unquote returns the text of a JSON string. It reports false for any other value.
func unquote(value json.RawMessage) (text string, ok bool) {
	ok = value[0] == '"' && json.Unmarshal(value, &text) == nil
	return text, ok
}
