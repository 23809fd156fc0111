package mcp

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// maxSchemaNodes bounds the work of mending. More schemas than this would not fit in maxSchemaBytes.
const maxSchemaNodes = maxSchemaBytes / 4

// mender copies a schema, and changes in the copy what some provider refuses.
type mender struct {
	original object
	// definitions becomes the copy's $defs, and references maps each reference in
	// the original to the one in the copy.
	definitions object
	references  map[string]string
	nodes       int
}

func mend(original any) (object, error) {
	m := mender{definitions: object{}, references: map[string]string{}}
	m.original, _ = original.(object)
	top := m.value(objectSchema(original))
	if m.nodes > maxSchemaNodes {
		return nil, errSchemaTooLarge
	}
	if len(m.definitions) > 0 {
		top["$defs"] = m.definitions
	}
	return top, nil
}

// value mends the schema of a value that the model writes, which must have a type.
func (m *mender) value(node any) object {
	schema := m.constraint(node)
	if !hasAny(schema, "type", "$ref", "anyOf", "oneOf", "allOf") {
		schema["anyOf"] = anyValue()
	}
	return schema
}

// constraint mends a schema that need not have a type, such as a branch of allOf.
func (m *mender) constraint(node any) object {
	schema := object{}
	m.nodes++
	if m.nodes > maxSchemaNodes {
		return schema
	}
	switch node := node.(type) {
	case object:
		maps.Copy(schema, node)
	case string: // A type's name stands in the place of its schema.
		schema["type"] = node
	}
	required := requiredNames(schema)
	mendKeywords(schema)
	ref, _ := schema["$ref"].(string)
	delete(schema, "$ref")
	if m.resolves(ref) {
		if !hasAny(schema, "properties") {
			return m.reference(ref, schema)
		}
		schema["allOf"] = append(slices.Clip(asList(schema["allOf"])), object{"$ref": ref})
	}
	mendType(schema)
	mendUnions(schema)
	mendItems(schema)
	mendRequired(schema, required)
	m.mendChildren(schema)
	return schema
}

func (m *mender) mendChildren(schema object) {
	mendChild := func(keyword string, child any) object {
		if slices.Contains([]string{"properties", "items", "prefixItems", "anyOf", "oneOf"}, keyword) {
			return m.value(child)
		}
		return m.constraint(child)
	}
	// The order is fixed, so that definitions get the same names every time.
	for _, keyword := range slices.Sorted(maps.Keys(schema)) {
		switch value := schema[keyword]; {
		case slices.Contains(schemaKeywords, keyword):
			if _, isBool := value.(bool); !isBool {
				schema[keyword] = mendChild(keyword, value)
			}
		case slices.Contains(listKeywords, keyword):
			var mended []any
			for _, child := range asList(value) {
				mended = append(mended, mendChild(keyword, child))
			}
			schema[keyword] = mended
		case slices.Contains(mapKeywords, keyword):
			children, _ := value.(object)
			mended := object{}
			for _, name := range slices.Sorted(maps.Keys(children)) {
				if children[name] != false { // No value fits false, so the model has no use for it.
					mended[name] = mendChild(keyword, children[name])
				}
			}
			schema[keyword] = mended
		}
	}
}

// keywordTypes has the JSON type of each keyword's value. OpenAI and Anthropic
// refuse a schema in which it has another.
var keywordTypes = map[string]string{
	"title": "string", "description": "string", "format": "string", "pattern": "string", "$comment": "string", "$schema": "string",
	"minimum": "number", "maximum": "number", "exclusiveMinimum": "number", "exclusiveMaximum": "number", "multipleOf": "number",
	"minLength": "integer", "maxLength": "integer", "minItems": "integer", "maxItems": "integer", "minProperties": "integer", "maxProperties": "integer",
	"uniqueItems": "boolean", "deprecated": "boolean", "readOnly": "boolean", "writeOnly": "boolean",
	"enum": "array", "examples": "array", "prefixItems": "array", "allOf": "array", "anyOf": "array", "oneOf": "array",
	"properties": "object", "patternProperties": "object", "dependentSchemas": "object", "dependentRequired": "object",
}

// mendKeywords removes the keywords that are malformed, or that belong to an older draft.
func mendKeywords(schema object) {
	// In draft 4, a flag makes the plain bound exclusive.
	for flag, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if schema[flag] == true {
			schema[flag] = schema[bound]
			delete(schema, bound)
		}
	}
	maps.DeleteFunc(schema, func(keyword string, value any) bool {
		if list, isList := value.([]any); isList && len(list) == 0 && keyword != "default" && keyword != "const" {
			return true
		}
		want, have := keywordTypes[keyword], typeOf(value)
		if want == "integer" && have == want {
			return strings.HasPrefix(string(encode(value)), "-") // These keywords are counts.
		}
		return want != "" && have != want && (want != "number" || have != "integer")
	})
	// References are resolved in the original, and the definitions in use are copied from there.
	for _, keyword := range []string{"$defs", "definitions", "$id", "id", "$anchor", "additionalItems", "dependencies", "required"} {
		delete(schema, keyword)
	}
	if dialect, _ := schema["$schema"].(string); !strings.Contains(dialect, "draft-07") && !strings.Contains(dialect, "2020-12") {
		delete(schema, "$schema")
	}
	if pattern, ok := schema["pattern"].(string); ok && !isPortablePattern(pattern) {
		delete(schema, "pattern")
	}
}

// isPortablePattern reports whether OpenAI compiles a regular expression. Like Go
// it refuses lookaround, and unlike Go it refuses Unicode classes and named groups.
func isPortablePattern(pattern string) bool {
	_, err := regexp.Compile(pattern)
	return err == nil && !strings.Contains(strings.ToLower(pattern), `\p`) && !strings.Contains(pattern, "(?<")
}

// mendUnions gives the branches of a union the type that their parent has.
// Moonshot refuses a type beside anyOf.
func mendUnions(schema object) {
	if !hasAny(schema, "type") {
		return
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		if !hasAny(schema, keyword) {
			continue
		}
		branches := slices.Clone(asList(schema[keyword]))
		for i, branch := range branches {
			typed := object{"type": schema["type"]}
			if hasAny(schema, "items") {
				typed["items"] = schema["items"]
			}
			own, _ := branch.(object)
			maps.Copy(typed, own)
			branches[i] = typed
		}
		schema[keyword] = branches
	}
	switch {
	case !hasAny(schema, "anyOf"):
	case hasAny(schema, "properties"):
		// The properties need their type, so the union moves to where it means the same.
		schema["allOf"] = append(slices.Clip(asList(schema["allOf"])), object{"anyOf": schema["anyOf"]})
		delete(schema, "anyOf")
	default:
		delete(schema, "type")
		delete(schema, "items")
	}
}

// mendItems gives an array one schema for its items. OpenAI refuses an array with
// none, and Moonshot refuses a list or a boolean in its place.
func mendItems(schema object) {
	if tuple, isTuple := schema["items"].([]any); isTuple {
		schema["prefixItems"] = tuple
	}
	switch schema["items"].(type) {
	case object, string:
		return
	}
	delete(schema, "items")
	if !slices.Contains(asList(schema["type"]), "array") {
		return
	}
	schema["items"] = object{}
	if hasAny(schema, "prefixItems") {
		schema["items"] = object{"anyOf": schema["prefixItems"]}
	}
}

// mendRequired makes every required name a property, as Gemini and Moonshot demand.
// The server still wants an argument that it forgot to describe, so the property
// is added, unless the schema forbids other properties.
func mendRequired(schema object, names []string) {
	declared, _ := schema["properties"].(object)
	properties := object{}
	maps.Copy(properties, declared)
	var required []any
	for _, name := range names {
		if !hasAny(properties, name) && schema["additionalProperties"] != false {
			properties[name] = object{}
		}
		if hasAny(properties, name) && properties[name] != false {
			required = append(required, name)
		}
	}
	if len(required) > 0 {
		schema["properties"], schema["required"] = properties, required
	}
}

func hasAny(schema object, keywords ...string) bool {
	return slices.ContainsFunc(keywords, func(keyword string) bool {
		_, has := schema[keyword]
		return has
	})
}
