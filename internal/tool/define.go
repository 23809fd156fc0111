package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"agent/assets"
)

// define completes t with its description, its schema, and a Prepare that hands validated
// arguments to prepare. The schema is resolved at the first call, so an unused tool costs nothing.
func define[A any](t Tool, schema string, prepare func(ctx context.Context, call Call, args A) (*Action, error)) Tool {
	resolved := sync.OnceValues(func() (*jsonschema.Resolved, error) {
		var s jsonschema.Schema
		if err := json.Unmarshal([]byte(schema), &s); err != nil {
			return nil, err
		}
		return s.Resolve(nil)
	})
	t.Description, t.Schema = strings.TrimSpace(assets.Prompt("tools/"+t.Name)), json.RawMessage(schema)
	t.Prepare = func(ctx context.Context, call Call) (*Action, error) {
		rs, err := resolved()
		if err != nil {
			return nil, fmt.Errorf("the schema of %s is broken: %w", t.Name, err)
		}
		var args A
		ignored, err := decodeArguments(rs, call.Arguments, &args)
		if err != nil {
			// The validator quotes values, which can be of any length.
			return nil, fmt.Errorf("invalid arguments: %s; %s", Clip(validatorNoise.Replace(err.Error()), 300), t.Usage())
		}
		action, err := prepare(ctx, call, args)
		if err == nil && len(ignored) > 0 {
			action.endResultWith(fmt.Sprintf("Ignored, since %s takes no such argument: %s.", t.Name, strings.Join(ignored, ", ")))
		}
		return action, err
	}
	return t
}

func (a *Action) endResultWith(note string) {
	run := a.Run
	a.Run = func(ctx context.Context) (Result, error) {
		result, err := run(ctx)
		result.Text, result.Details.EndsWithCount = addNote(result.Text, note), false
		return result, err
	}
}

var validatorNoise = strings.NewReplacer("validating root: ", "", "validating /properties/", "", ": type: ", ": ")

// explanatoryArguments are the names under which models explain a call. An explanation cannot change what the call
// does, so a tool that has no such argument ignores it.
var explanatoryArguments = []string{"comment", "description", "explanation", "intent", "justification", "note", "purpose", "rationale", "reason", "reasoning", "summary", "thought", "title"}

// decodeArguments validates raw and decodes it. It returns the names of the explanatory arguments that it has
// ignored.
func decodeArguments(schema *jsonschema.Resolved, raw json.RawMessage, into any) (ignored []string, err error) {
	fields := map[string]any{}
	if len(bytes.TrimSpace(raw)) > 0 {
		if err := json.Unmarshal(raw, &fields); err != nil {
			return nil, fmt.Errorf("not a JSON object: %w", err)
		}
	}
	dropNulls(fields, schema.Schema())
	for _, name := range explanatoryArguments {
		if _, isText := fields[name].(string); isText && schema.Schema().Properties[name] == nil {
			delete(fields, name)
			ignored = append(ignored, name)
		}
	}
	if err := schema.Validate(fields); err != nil {
		return nil, err
	}
	checked, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	return ignored, json.Unmarshal(checked, into)
}

// dropNulls removes each null argument, also from the objects of a list. Models
// often fill in null for what they mean to leave out.
func dropNulls(value any, schema *jsonschema.Schema) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, field any) bool { return field == nil })
		for name, property := range schema.Properties {
			if property.Items != nil {
				dropNulls(value[name], property.Items)
			}
		}
	case []any:
		for _, item := range value {
			dropNulls(item, schema)
		}
	}
}

// Usage tells a model how to call t, as in "call it as read(path, limit?, offset?)".
func (t Tool) Usage() string {
	var schema struct {
		Required   []string
		Properties map[string]json.RawMessage
	}
	_ = json.Unmarshal(t.Schema, &schema) // A schema of another shape lists nothing.
	names := slices.Clone(schema.Required)
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		if !slices.Contains(schema.Required, name) {
			names = append(names, name+"?")
		}
	}
	return fmt.Sprintf("call it as %s(%s)", t.Name, strings.Join(names, ", "))
}
