package mcp

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"agent/internal/media"
	"agent/internal/rawjson"
)

const maxSchemaBytes = 64 << 10

var errSchemaTooLarge = fmt.Errorf("its schema is over %s", media.Size(maxSchemaBytes))

// object is a decoded JSON object, and most often a schema.
type object = map[string]any

// The keywords that hold schemas: one, a list of them, or a map from names to them.
var (
	schemaKeywords = []string{
		"items", "additionalProperties", "unevaluatedItems", "unevaluatedProperties", "contains", "propertyNames", "not", "if", "then", "else",
	}
	combiningKeywords = []string{"allOf", "anyOf", "oneOf"}
	listKeywords      = append([]string{"prefixItems"}, combiningKeywords...)
	mapKeywords       = []string{"properties", "patternProperties", "dependentSchemas", "$defs"}
)

// portableSchema turns a tool's schema into one that every provider accepts, since a single rejected schema
// fails every request. The result is the same for all providers, so that a session's calls stay valid when its
// model changes. The server still checks each call against the original.
func portableSchema(original any) (json.RawMessage, renaming, error) {
	n := normalizer{definitions: object{}, references: map[string]string{}}
	n.original, _ = original.(object)
	schema := n.value(objectSchema(original))
	if n.nodes > maxSchemaNodes {
		return nil, renaming{}, errSchemaTooLarge
	}
	if len(n.definitions) > 0 {
		schema["$defs"] = n.definitions
	}
	renamed := renameProperties(schema)
	dropRepeatedAnnotations(schema)
	text, _ := json.Marshal(schema) // It came from JSON.
	if len(text) > maxSchemaBytes {
		return nil, renaming{}, errSchemaTooLarge
	}
	return text, renamed, nil
}

// objectSchema makes the top level of a schema a plain object, which providers require. The properties of the
// schemas that it refers to or combines are merged into that object.
func objectSchema(schema any) object {
	root, _ := schema.(object)
	properties, required := object{}, []any{}
	followed, listed := map[string]bool{}, map[string]bool{}
	var collect func(node any, mandatory bool)
	collect = func(node any, mandatory bool) {
		part, _ := node.(object)
		own, _ := part["properties"].(object)
		for name, property := range own {
			properties[name] = mergeSchemas(properties[name], property)
		}
		for _, name := range requiredNames(part) {
			if mandatory && !listed[name] {
				required, listed[name] = append(required, name), true
			}
		}
		if ref, ok := part["$ref"].(string); ok && !followed[ref] {
			followed[ref] = true
			collect(resolveRef(root, ref), mandatory)
		}
		for _, keyword := range combiningKeywords {
			branches, _ := part[keyword].([]any)
			for _, branch := range branches {
				collect(branch, mandatory && keyword == "allOf")
			}
		}
	}
	collect(root, true)

	top := object{}
	maps.Copy(top, root)
	for _, keyword := range []string{"$ref", "allOf", "anyOf", "oneOf", "not", "enum", "const", "required"} {
		delete(top, keyword)
	}
	top["type"], top["properties"] = "object", properties
	if len(required) > 0 {
		top["required"] = required
	}
	return top
}

// mergeSchemas returns a schema that accepts either of two, for a property that several branches of a union declare.
func mergeSchemas(first, second any) any {
	if first == nil || reflect.DeepEqual(first, second) {
		return second
	}
	return object{"anyOf": []any{first, second}}
}

// requiredNames returns the names that a schema requires, each once. Besides a
// list, it reads a single name, and "required": true inside a property.
func requiredNames(schema object) (names []string) {
	listed, seen := asList(schema["required"]), map[string]bool{}
	properties, _ := schema["properties"].(object)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if property, _ := properties[name].(object); property["required"] == true {
			listed = append(slices.Clip(listed), name)
		}
	}
	for _, value := range listed {
		if name, ok := value.(string); ok && !seen[name] {
			names, seen[name] = append(names, name), true
		}
	}
	return names
}

// asList returns a JSON array as it is, and any other value but null as a list of one.
func asList(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

// resolveRef returns the schema that a local reference such as "#/$defs/Input" names, or nil.
func resolveRef(root object, ref string) object {
	schema, _ := rawjson.Find(root, ref).(object)
	return schema
}

// walk calls visit for a normalized schema and each schema inside it. It follows no reference.
func walk(node any, visit func(schema object)) {
	schema, ok := node.(object)
	if !ok {
		return
	}
	visit(schema)
	for _, keyword := range slices.Concat(schemaKeywords, listKeywords) {
		for _, child := range asList(schema[keyword]) {
			walk(child, visit)
		}
	}
	for _, keyword := range mapKeywords {
		children, _ := schema[keyword].(object)
		for _, child := range children {
			walk(child, visit)
		}
	}
}
