package channel

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"agent/internal/rawjson"
)

// The bounds of a channel's actions.
const (
	maxActions     = 32
	maxActionBytes = 8 << 10
)

// Action is something besides a send that a channel can do.
type Action struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Schema is the JSON Schema of the arguments, which are an object.
	Schema json.RawMessage `json:"schema"`
}

func (a Action) resolve() (*jsonschema.Resolved, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(a.Schema, &schema); err != nil {
		return nil, err
	}
	resolved, err := schema.Resolve(nil) // Without a loader, a reference to another document is an error.
	if err != nil {
		return nil, err
	}
	return resolved, checkReferences(&schema)
}

func validateActions(actions []Action) error {
	if len(actions) > maxActions {
		return fmt.Errorf("it has %d actions, and the limit is %d", len(actions), maxActions)
	}
	for i, action := range actions {
		switch {
		case !validName(action.Name) || slices.IndexFunc(actions, action.isNamed) < i:
			return fmt.Errorf("%.80q is not a valid name for an action, or is used twice", action.Name)
		case len(action.Description)+len(action.Schema) > maxActionBytes:
			return fmt.Errorf("the action %s takes more than %d bytes", action.Name, maxActionBytes)
		}
		if _, err := action.resolve(); err != nil {
			return fmt.Errorf("the schema of the action %s cannot be used: %w", action.Name, err)
		}
	}
	return nil
}

func (a Action) isNamed(other Action) bool { return a.Name == other.Name }

// HasActions reports whether any channel has an action.
func (d *Dispatcher) HasActions() bool {
	return slices.ContainsFunc(d.catalogue, func(l Listing) bool { return len(l.Actions) > 0 })
}

// PrepareAction checks arguments against the action's schema, and returns a function that performs the action.
func (d *Dispatcher) PrepareAction(channel, name string, arguments json.RawMessage) (func(context.Context) (string, error), error) {
	bound, err := d.find(channel)
	if err != nil {
		return nil, err
	}
	actions := d.catalogue[slices.IndexFunc(d.catalogue, func(l Listing) bool { return l.Name == channel })].Actions
	at := slices.IndexFunc(actions, Action{Name: name}.isNamed)
	actor, acts := connectorOf(bound).(Actor)
	if at < 0 || !acts {
		var names []string
		for _, action := range actions {
			names = append(names, action.Name)
		}
		return nil, fmt.Errorf("%s has no action %.80q; it has [%s]", channel, name, strings.Join(names, ", "))
	}
	var value any
	schema, err := actions[at].resolve()
	if err == nil {
		err = json.Unmarshal(arguments, &value)
	}
	if err == nil {
		err = schema.Validate(value)
	}
	if err != nil {
		return nil, fmt.Errorf("the arguments do not fit the schema of %s: %.300s", name, err.Error())
	}
	return func(ctx context.Context) (string, error) { return actor.Act(ctx, d.home.Conversation, name, arguments) }, nil
}

// connectorOf returns the unwrapped connector behind a channel, for testing it against the optional
// interfaces. It returns nil for a built-in channel.
func connectorOf(c Channel) Connector {
	bound, _ := c.(connectorChannel)
	if wrapper, ok := bound.Connector.(interface{ Unwrap() Connector }); ok {
		return wrapper.Unwrap()
	}
	return bound.Connector
}

// maxSchemaValues limits the number of values in a schema once every $ref is expanded.
const maxSchemaValues = 20_000

// checkReferences refuses a schema whose references cannot be expanded in full. The validator would follow
// a cycle until the stack overflowed, which ends the process.
func checkReferences(schema *jsonschema.Schema) error {
	plain, err := json.Marshal(schema) // This normalises the spelling of the keywords.
	if err != nil {
		return err
	}
	e := expansion{budget: maxSchemaValues}
	if err := json.Unmarshal(plain, &e.root); err != nil {
		return err
	}
	if top, ok := e.root.(map[string]any); ok {
		delete(top, "$id") // Only a nested $id changes what a pointer means.
	}
	if !e.fits(e.root) {
		return errors.New(`each $ref must be a pointer such as "#/$defs/name" that does not lead back to itself, with no $dynamicRef or inner $id`)
	}
	return nil
}

// expansion walks a schema as if every $ref were expanded. budget is how many more values it may visit.
type expansion struct {
	root   any
	budget int
}

func (e *expansion) fits(value any) bool {
	e.budget--
	if e.budget < 0 {
		return false
	}
	switch value := value.(type) {
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !e.fits(item) })
	case map[string]any:
		for key, member := range value {
			text, isText := member.(string)
			if isText && key == "$ref" {
				// Only a pointer without escapes, to a part of the schema, is accepted.
				member = rawjson.Find(e.root, text)
				if member == nil || strings.ContainsAny(text, "%~") || text == "#" {
					return false
				}
			}
			if isText && (key == "$id" || key == "$dynamicRef") || !e.fits(member) {
				return false
			}
		}
	}
	return true
}
