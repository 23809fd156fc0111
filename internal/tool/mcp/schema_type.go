package mcp

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// typeNames maps the names that servers give to types to those of JSON Schema.
var typeNames = map[string]string{
	"string": "string", "str": "string", "text": "string",
	"integer": "integer", "int": "integer", "long": "integer",
	"number": "number", "float": "number", "double": "number",
	"boolean": "boolean", "bool": "boolean",
	"array": "array", "list": "array",
	"object": "object", "dict": "object", "map": "object",
	"null": "null",
}

// typeHints lists the keywords that apply to one type alone.
var typeHints = []struct {
	name     string
	keywords []string
}{
	{"object", []string{"properties", "additionalProperties", "patternProperties"}},
	{"array", []string{"items", "prefixItems", "minItems", "maxItems"}},
	{"string", []string{"pattern", "minLength", "maxLength"}},
	{"number", []string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}},
}

// fixType corrects the names of a schema's types. Moonshot rejects a schema with no type, so a missing type is
// inferred from the other keywords where possible.
func fixType(schema object) {
	var types []any
	for _, written := range asList(schema["type"]) {
		text, _ := written.(string)
		if written == nil { // A null in a list of types means "null".
			text = "null"
		}
		if name, known := typeNames[strings.ToLower(text)]; known && !slices.Contains(types, any(name)) {
			types = append(types, name)
		}
	}
	delete(schema, "type")
	switch {
	case len(types) == 1:
		schema["type"] = types[0]
	case len(types) > 1:
		schema["type"] = types
	case hasAny(schema, "anyOf") && !hasAny(schema, "properties"):
		// The branches have the types.
	case hasAny(schema, "const"):
		schema["type"] = typeOf(schema["const"])
	case hasAny(schema, "enum"):
		inferEnumType(schema)
	default:
		for _, hint := range typeHints {
			if hasAny(schema, hint.keywords...) {
				schema["type"] = hint.name
				return
			}
		}
	}
}

// inferEnumType gives an enum the type of its values. An enum with values of several types becomes a union,
// with one enum for each type.
func inferEnumType(schema object) {
	byType := map[string][]any{}
	for _, value := range asList(schema["enum"]) {
		byType[typeOf(value)] = append(byType[typeOf(value)], value)
	}
	var branches []any
	for _, name := range slices.Sorted(maps.Keys(byType)) {
		if len(byType) == 1 {
			schema["type"] = name
			return
		}
		branches = append(branches, object{"type": name, "enum": byType[name]})
	}
	schema["anyOf"] = branches
	delete(schema, "enum")
}

// anyValue returns the branches of a union that accepts a value of any type. Guessing one type instead would
// keep the model from writing the others.
func anyValue() []any {
	of := func(names ...string) (branches []any) {
		for _, name := range names {
			branches = append(branches, object{"type": name})
		}
		return branches
	}
	array := object{"type": "array", "items": object{"anyOf": of("string", "number", "boolean", "object")}}
	return append(of("string", "number", "boolean", "object", "null"), array)
}

// typeOf returns the JSON Schema type of a decoded value.
func typeOf(value any) string {
	switch value := value.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case []any:
		return "array"
	case object:
		return "object"
	case json.Number, float64:
		if strings.ContainsAny(string(encode(value)), ".eE") {
			return "number"
		}
		return "integer"
	}
	return "null"
}
