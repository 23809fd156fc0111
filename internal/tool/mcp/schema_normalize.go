package mcp

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// maxSchemaNodes bounds the work of normalizing. More schemas than this would not fit in maxSchemaBytes.
const maxSchemaNodes = maxSchemaBytes / 4

// normalizer copies a schema, and rewrites in the copy whatever some provider would reject.
type normalizer struct {
	original object
	// definitions becomes the copy's $defs, and references maps each reference in
	// the original to the one in the copy.
	definitions object
	references  map[string]string
	nodes       int
}

// value normalizes the schema of a value that the model writes. Such a schema must have a type.
func (n *normalizer) value(node any) object {
	schema := n.constraint(node)
	if !hasAny(schema, "type", "$ref", "anyOf", "oneOf", "allOf") {
		schema["anyOf"] = anyValue()
	}
	return schema
}

// constraint normalizes a schema that need not have a type, such as a branch of allOf.
func (n *normalizer) constraint(node any) object {
	schema := object{}
	n.nodes++
	if n.nodes > maxSchemaNodes {
		return schema
	}
	switch node := node.(type) {
	case object:
		maps.Copy(schema, node)
	case string: // Some servers write "string" for {"type": "string"}.
		schema["type"] = node
	}
	required := requiredNames(schema)
	fixKeywords(schema)
	ref, _ := schema["$ref"].(string)
	delete(schema, "$ref")
	if n.resolves(ref) {
		if !hasAny(schema, "properties") {
			return n.reference(ref, schema)
		}
		schema["allOf"] = append(slices.Clip(asList(schema["allOf"])), object{"$ref": ref})
	}
	fixType(schema)
	fixUnions(schema)
	fixItems(schema)
	fixRequired(schema, required)
	n.normalizeChildren(schema)
	return schema
}

func (n *normalizer) normalizeChildren(schema object) {
	normalizeChild := func(keyword string, child any) object {
		if slices.Contains([]string{"properties", "items", "prefixItems", "anyOf", "oneOf"}, keyword) {
			return n.value(child)
		}
		return n.constraint(child)
	}
	// The order is fixed, so that definitions get the same names every time.
	for _, keyword := range slices.Sorted(maps.Keys(schema)) {
		switch value := schema[keyword]; {
		case slices.Contains(schemaKeywords, keyword):
			if _, isBool := value.(bool); !isBool {
				schema[keyword] = normalizeChild(keyword, value)
			}
		case slices.Contains(listKeywords, keyword):
			var normalized []any
			for _, child := range asList(value) {
				normalized = append(normalized, normalizeChild(keyword, child))
			}
			schema[keyword] = normalized
		case slices.Contains(mapKeywords, keyword):
			children, _ := value.(object)
			normalized := object{}
			for _, name := range slices.Sorted(maps.Keys(children)) {
				if children[name] != false { // No value fits false, so the model has no use for it.
					normalized[name] = normalizeChild(keyword, children[name])
				}
			}
			schema[keyword] = normalized
		}
	}
}

// keywordTypes has the JSON type of each keyword's value. OpenAI and Anthropic reject a value of another type.
var keywordTypes = map[string]string{
	"title": "string", "description": "string", "format": "string", "pattern": "string", "$comment": "string", "$schema": "string",
	"minimum": "number", "maximum": "number", "exclusiveMinimum": "number", "exclusiveMaximum": "number", "multipleOf": "number",
	"minLength": "integer", "maxLength": "integer", "minItems": "integer", "maxItems": "integer", "minProperties": "integer", "maxProperties": "integer",
	"uniqueItems": "boolean", "deprecated": "boolean", "readOnly": "boolean", "writeOnly": "boolean",
	"enum": "array", "examples": "array", "prefixItems": "array", "allOf": "array", "anyOf": "array", "oneOf": "array",
	"properties": "object", "patternProperties": "object", "dependentSchemas": "object", "dependentRequired": "object",
}

// fixKeywords removes the keywords that are malformed, or that belong to an older draft.
func fixKeywords(schema object) {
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

// fixUnions gives the branches of a union the type that their parent has.
// Moonshot refuses a type beside anyOf.
func fixUnions(schema object) {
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
		// The properties need the type to stay, so the union moves into allOf, where it means the same.
		schema["allOf"] = append(slices.Clip(asList(schema["allOf"])), object{"anyOf": schema["anyOf"]})
		delete(schema, "anyOf")
	default:
		delete(schema, "type")
		delete(schema, "items")
	}
}

// fixItems gives an array one schema for its items. OpenAI refuses an array with
// none, and Moonshot refuses a list or a boolean in its place.
func fixItems(schema object) {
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

// fixRequired makes every required name a declared property, as Gemini and Moonshot demand. A server still
// expects a required argument that it forgot to declare, so the property is added, unless the schema forbids
// additional properties.
func fixRequired(schema object, names []string) {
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

// referenceAnnotations are the only keywords that Gemini takes beside $ref.
var referenceAnnotations = []string{"description", "default"}

// resolves reports whether a reference leads to a schema in the original. It is false for a dangling reference,
// a reference to another document, and a loop of references.
func (n *normalizer) resolves(ref string) bool {
	const maxHops = 32
	for range maxHops {
		target := resolveRef(n.original, ref)
		next, isReference := target["$ref"].(string)
		if !isReference {
			return target != nil
		}
		ref = next
	}
	return false
}

// reference returns a schema that refers to a normalized copy of ref's target, with the annotations of site,
// the schema that holds ref. The copy goes in $defs, the only place that Moonshot lets a reference point to.
func (n *normalizer) reference(ref string, site object) object {
	if n.references[ref] == "" {
		stem := sanitizeName(path.Base(ref))
		name := stem
		for i := 2; hasAny(n.definitions, name); i++ {
			name = fmt.Sprint(stem, "-", i)
		}
		// The name is taken first, since the definition may refer to itself.
		n.references[ref], n.definitions[name] = "#/$defs/"+name, nil
		n.definitions[name] = n.value(resolveRef(n.original, ref))
	}
	schema := object{"$ref": n.references[ref]}
	for _, keyword := range referenceAnnotations {
		if hasAny(site, keyword) {
			schema[keyword] = site[keyword]
		}
	}
	return schema
}

// dropRepeatedAnnotations removes from a definition each annotation that a
// reference to it has too, which Moonshot refuses as a conflict.
func dropRepeatedAnnotations(root object) {
	walk(root, func(schema object) {
		ref, _ := schema["$ref"].(string)
		for _, keyword := range referenceAnnotations {
			if hasAny(schema, keyword) {
				delete(resolveRef(root, ref), keyword)
			}
		}
	})
}
