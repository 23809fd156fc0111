// Package schema reads the JSON Schema that `agent send --output-schema` names, and checks a model's answer against it.
//
// A schema is one self-contained document: nothing that it refers to is fetched or opened.
// Numbers keep their digits, both when they are compared and when the answer is passed on.
package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"agent/internal/rawjson"
)

// MaxSize limits a schema's text, in bytes. All of it is in every request.
const MaxSize = 256 << 10

const (
	draft7    = "http://json-schema.org/draft-07/schema#"
	draft2020 = "https://json-schema.org/draft/2020-12/schema"
)

// Schema is a JSON Schema that has been checked. Goroutines can share it.
type Schema struct {
	text string

	// mu is held during a validation, which changes the number rules.
	mu       sync.Mutex
	resolved *jsonschema.Resolved
	rules    []numberRule
}

// Parse reads a schema. Its error says what the author must mend.
func Parse(text string) (*Schema, error) {
	compact, err := compactJSON(text)
	if err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	var document any
	rawjson.DecodeExactly(compact, &document) // It has just been read as JSON.
	keywords, isObject := document.(map[string]any)
	if !isObject && document != true {
		return nil, errors.New(`a schema is an object, such as {"type": "object"}`)
	}
	root := new(jsonschema.Schema)
	if err := json.Unmarshal(compact, root); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
			err = fmt.Errorf("%q cannot be this %s", wrong.Field[strings.LastIndex(wrong.Field, ".")+1:], wrong.Value)
		}
		return nil, fmt.Errorf("it is not a valid schema: %w", err)
	}
	if len(keywords) > 0 && len(root.Extra) == len(keywords) {
		return nil, errors.New(`it has no keyword of JSON Schema at the top, such as "type", so any answer would fit`)
	}
	all := subschemas(root)
	if err := errors.Join(chooseDraft(root, all), checkTypes(all), checkCycles(all)); err != nil {
		return nil, err
	}
	s := &Schema{text: string(compact)}
	s.rules, err = makeNumbersExact(all, document)
	if err != nil {
		return nil, err
	}
	s.resolved, err = root.Resolve(&jsonschema.ResolveOptions{Loader: func(*url.URL) (*jsonschema.Schema, error) {
		return nil, errors.New(`a "$ref" can only name a part of this file, so copy that schema into "$defs"`)
	}})
	if err != nil {
		return nil, fmt.Errorf("it is not a valid schema: %w", err)
	}
	return s, nil
}

// String returns the schema as compact JSON.
func (s *Schema) String() string { return s.text }

// Read returns the JSON value that an answer holds, on one line. The value may be in a code fence.
// The error says why the answer does not fit, in words for the model and for the user.
func (s *Schema) Read(answer string) (json.RawMessage, error) {
	data, err := compactJSON(answer)
	if err != nil {
		data, err = fencedJSON(answer, err)
	}
	if err != nil {
		return nil, fmt.Errorf("it is not one JSON value: %w", err)
	}
	var value any
	rawjson.DecodeExactly(data, &value) // It has just been read as JSON.
	if err := s.validate(value); err != nil {
		return nil, err
	}
	return data, nil
}

func (s *Schema) validate(value any) error {
	var numbers []number
	value, err := narrow(value, &numbers)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, rule := range s.rules {
		rule.prepare(numbers)
	}
	err = s.resolved.Validate(value)
	if err == nil {
		return nil
	}
	reason := err.Error()
	for _, rule := range s.rules {
		reason = rule.explain(reason)
	}
	return errors.New(shorten(reason))
}

// shorten keeps only the last of the locations that begin the validator's message. It also cuts
// the middle out of a long message, which is where the offending value is quoted.
func shorten(reason string) string {
	var location string
	for strings.HasPrefix(reason, "validating ") {
		location, reason, _ = strings.Cut(strings.TrimPrefix(reason, "validating "), ": ")
	}
	const half = 300
	if runes := []rune(reason); len(runes) > 2*half {
		reason = string(runes[:half]) + " […] " + string(runes[len(runes)-half:])
	}
	reason = strings.NewReplacer("<invalid reflect.Value>", "null", "<anonymous schema>", "its subschema").Replace(reason)
	if strings.HasPrefix(location, "/") {
		return "at " + location + ": " + reason
	}
	return reason
}

// compactJSON returns text without its white space, if it is exactly one JSON value.
func compactJSON(text string) ([]byte, error) {
	var value json.RawMessage
	err := json.Unmarshal([]byte(text), &value)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: %w", 1+strings.Count(text[:max(syntax.Offset-1, 0)], "\n"), err)
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, value)
	return compact.Bytes(), err
}

// fencedJSON returns the content of the one code fence that holds JSON. If answer has no fence, the error is unfenced.
func fencedJSON(answer string, unfenced error) ([]byte, error) {
	var values [][]byte
	problem := unfenced
	for _, block := range fences(answer) {
		if data, err := compactJSON(block); err == nil {
			values = append(values, data)
		} else {
			problem = fmt.Errorf("in the code fence, %w", err)
		}
	}
	switch len(values) {
	case 0:
		return nil, problem
	case 1:
		return values[0], nil
	}
	return nil, fmt.Errorf("it has %d code fences with JSON", len(values))
}

// fences returns the content of each code fence. It is more lenient than Markdown: a fence may open and
// close on the lines of its content, and the last one may be left open.
func fences(text string) (blocks []string) {
	var block strings.Builder
	inside := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if !inside && strings.HasPrefix(line, "```") {
			line, inside = strings.TrimLeft(line, "` "), true
			if start := strings.IndexAny(line, `{["`); start >= 0 {
				line = line[start:]
			} else {
				line = "" // It only names the language.
			}
		}
		if !inside {
			continue
		}
		// No line of valid JSON ends in a backtick, since a string cannot span lines.
		block.WriteString(strings.TrimRight(line, "`") + "\n")
		if strings.HasSuffix(line, "```") {
			blocks, inside = append(blocks, block.String()), false
			block.Reset()
		}
	}
	if inside {
		blocks = append(blocks, block.String())
	}
	return blocks
}
