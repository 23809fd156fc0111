package question

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"agent/internal/rawjson"
	"agent/internal/transcript"
)

const maxFields = 50

// Widget says how a Field is filled in.
type Widget string

// The widgets.
const (
	TextWidget    Widget = "text"
	NumberWidget  Widget = "number"
	BooleanWidget Widget = "boolean"
	ChoiceWidget  Widget = "choice"  // one of Options
	ChoicesWidget Widget = "choices" // an array of Options
	JSONWidget    Widget = "json"    // anything else, typed as JSON
)

// Field is one property of a form. A field that the user leaves empty is left out of the answer.
type Field struct {
	Name        string `json:"name"`
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
	Widget      Widget `json:"widget"`
	Options     []any  `json:"options,omitempty"`
	// Labels says what to call each of the options.
	Labels   []string `json:"labels,omitempty"`
	Required bool     `json:"required"`
	Default  any      `json:"default,omitempty"`
}

// Parse converts typed text to the field's type. Text that does not convert is returned as it is, so that
// Validate can explain the problem.
func (f Field) Parse(text string) any {
	value, err := decodeExactly([]byte(text))
	switch f.Widget {
	case NumberWidget:
		if decimal(value) != nil {
			return value
		}
		// These are numbers too, though not in JSON: +1, .5, 007.
		if number, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && !math.IsNaN(number) && !math.IsInf(number, 0) {
			return number
		}
	case JSONWidget:
		if err == nil {
			return value
		}
	}
	return text
}

// Fields returns a form's fields in the order of its schema, and none for another format.
func Fields(q transcript.Question) []Field {
	form, err := parseForm(q.Schema)
	if err != nil || q.Format != transcript.FormFormat {
		return nil
	}
	return form.fields
}

type form struct {
	schema    *jsonschema.Resolved
	multiples *multiples
	fields    []Field
}

func parseForm(raw json.RawMessage) (*form, error) {
	var schema jsonschema.Schema
	if len(raw) > MaxAnswerBytes || json.Unmarshal(raw, &schema) != nil || len(schema.Properties) == 0 ||
		len(schema.Properties) > maxFields || schema.Type != "" && schema.Type != "object" {
		return nil, fmt.Errorf("form needs a JSON Schema of an object with 1 to %d properties, in at most %d bytes", maxFields, MaxAnswerBytes)
	}
	// The validator would loop for ever on a schema that refers to itself.
	if hasReference(&schema) {
		return nil, errors.New("a form's schema cannot use $ref: write each property out")
	}
	schema.Schema = "" // the keywords of a form mean the same in every draft
	multiples := extractMultiples(&schema)
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("the form's schema is invalid: %w", err)
	}
	for _, name := range schema.Required {
		if schema.Properties[name] == nil {
			return nil, fmt.Errorf("the form requires %q, which is not among its properties", name)
		}
	}
	f := &form{schema: resolved, multiples: multiples}
	// The parsed schema has lost the order of the properties, so they are read again as they were written.
	var written struct{ Properties json.RawMessage }
	var byName map[string]json.RawMessage
	_ = json.Unmarshal(raw, &written) // it has been read as a schema
	_ = json.Unmarshal(written.Properties, &byName)
	for _, member := range rawjson.Members(written.Properties) {
		name := member.Name
		repeated := slices.ContainsFunc(f.fields, func(field Field) bool { return field.Name == name })
		if property := schema.Properties[name]; property != nil && !repeated {
			f.fields = append(f.fields, newField(name, property, slices.Contains(schema.Required, name), byName[name]))
		}
	}
	return f, nil
}

// hasReference reports whether the schema has a reference anywhere. It searches the marshalled schema, in which
// the keys have no escapes.
func hasReference(schema *jsonschema.Schema) bool {
	plain, err := json.Marshal(schema)
	return err != nil || bytes.Contains(plain, []byte(`"$ref":`)) || bytes.Contains(plain, []byte(`"$dynamicRef":`))
}

func newField(name string, property *jsonschema.Schema, required bool, raw json.RawMessage) Field {
	var written writtenOptions
	_ = json.Unmarshal(raw, &written) // a schema may be just `true`
	field := Field{Name: name, Label: cmp.Or(property.Title, name), Description: property.Description, Required: required}
	field.Default, _ = decodeExactly(property.Default) // most properties have no default
	property = withoutNull(property)
	field.Options, field.Labels = optionsOf(property, &written)
	switch kind := kindOf(property); {
	case len(field.Options) > 0:
		field.Widget = ChoiceWidget
	case kind == "array" && property.Items != nil:
		field.Widget = JSONWidget
		field.Options, field.Labels = optionsOf(property.Items, written.Items)
		if len(field.Options) > 0 {
			field.Widget = ChoicesWidget
		}
	case kind == "string":
		field.Widget = TextWidget
	case kind == "number" || kind == "integer":
		field.Widget = NumberWidget
	case kind == "boolean":
		field.Widget = BooleanWidget
	default:
		field.Widget = JSONWidget
	}
	return field
}

func kindOf(property *jsonschema.Schema) string {
	types := append([]string{property.Type}, property.Types...)
	return strings.Join(slices.DeleteFunc(types, func(t string) bool { return t == "" || t == "null" }), " ")
}

// withoutNull unwraps "this or null", which is how many generators write an optional field.
func withoutNull(property *jsonschema.Schema) *jsonschema.Schema {
	others := slices.DeleteFunc(slices.Concat(property.AnyOf, property.OneOf), func(s *jsonschema.Schema) bool { return s.Type == "null" })
	if len(others) == 1 && others[0].Const == nil {
		return others[0]
	}
	return property
}

// writtenOptions holds a property's options as raw JSON, since the parsed schema rounds long numbers.
type writtenOptions struct {
	Enum         []json.RawMessage
	Const        json.RawMessage
	OneOf, AnyOf []*writtenOptions
	Items        *writtenOptions
}

// values lists the options of an enum or of constants, at any depth of alternatives.
func (w *writtenOptions) values() (values []any) {
	if w == nil {
		return nil
	}
	for _, raw := range append(slices.Clone(w.Enum), w.Const) {
		if value, err := decodeExactly(raw); err == nil {
			values = append(values, value)
		}
	}
	for _, alternative := range slices.Concat(w.OneOf, w.AnyOf) {
		values = append(values, alternative.values()...)
	}
	return values
}

// optionsOf reads an enum, or a list of constants, which may have titles.
func optionsOf(property *jsonschema.Schema, written *writtenOptions) (options []any, labels []string) {
	exact := written.values()
	add := func(option any, title string) {
		if i := len(options); i < len(exact) {
			if number, long := exact[i].(json.Number); long {
				option = number
			}
		}
		encoded, _ := transcript.JSON(option) // it was JSON before
		options, labels = append(options, option), append(labels, cmp.Or(title, transcript.Answer{Answer: encoded}.Readable()))
	}
	names, _ := property.Extra["enumNames"].([]any) // MCP's older way to give options their titles
	for i, option := range property.Enum {
		var title string
		if i < len(names) {
			title, _ = names[i].(string)
		}
		add(option, title)
	}
	for _, alternative := range slices.Concat(property.OneOf, property.AnyOf) {
		if alternative.Const == nil {
			return nil, nil
		}
		add(*alternative.Const, alternative.Title)
	}
	return options, labels
}
