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

// Workspace returns the tools that work on files and run commands.
func Workspace(env Env) []Tool {
	return []Tool{
		parallel(define("read", readSchema, env.read)),
		define("write", writeSchema, env.write),
		define("edit", editSchema, env.edit),
		define("shell", shellSchema, env.shell),
		parallel(define("grep", grepSchema, env.grep)),
		parallel(define("glob", globSchema, env.glob)),
	}
}

// define makes a tool whose prepare gets arguments that fit schema. The schema
// is resolved at the first call, so a tool costs nothing until it is used.
func define[A any](name, schema string, prepare func(ctx context.Context, call Call, args A) (*Action, error)) Tool {
	resolved := sync.OnceValues(func() (*jsonschema.Resolved, error) {
		var s jsonschema.Schema
		if err := json.Unmarshal([]byte(schema), &s); err != nil {
			return nil, err
		}
		return s.Resolve(nil)
	})
	return Tool{
		Name:        name,
		Description: strings.TrimSpace(assets.Prompt("tools/" + name)),
		Schema:      json.RawMessage(schema),
		Prepare: func(ctx context.Context, call Call) (*Action, error) {
			rs, err := resolved()
			if err != nil {
				return nil, fmt.Errorf("the schema of %s is broken: %w", name, err)
			}
			var args A
			if err := decodeArguments(rs, call.Arguments, &args); err != nil {
				// The validator quotes values, which can be of any length.
				problem := Clip(validatorNoise.Replace(err.Error()), 300)
				return nil, fmt.Errorf("invalid arguments: %s; call it as %s(%s)", problem, name, parameters(rs.Schema()))
			}
			return prepare(ctx, call, args)
		},
	}
}

// parallel marks a tool that changes nothing and shares no state between calls.
func parallel(t Tool) Tool {
	t.Parallel = true
	return t
}

var validatorNoise = strings.NewReplacer("validating root: ", "", "validating /properties/", "", ": type: ", ": ")

func decodeArguments(schema *jsonschema.Resolved, raw json.RawMessage, into any) error {
	fields := map[string]any{}
	if len(bytes.TrimSpace(raw)) > 0 {
		if err := json.Unmarshal(raw, &fields); err != nil {
			return fmt.Errorf("not a JSON object: %w", err)
		}
	}
	// Models often fill in null for what they mean to leave out.
	maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil })
	if err := schema.Validate(fields); err != nil {
		return err
	}
	checked, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	return json.Unmarshal(checked, into)
}

// parameters lists a schema's arguments as in "path, limit?, offset?".
func parameters(schema *jsonschema.Schema) string {
	names := slices.Clone(schema.Required)
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		if !slices.Contains(schema.Required, name) {
			names = append(names, name+"?")
		}
	}
	return strings.Join(names, ", ")
}
