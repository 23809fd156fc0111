package mcp

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"agent/internal/rawjson"
)

// validProperty matches the property names that Anthropic accepts.
var validProperty = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)

// renaming records the properties of a tool that the model knows by another name.
type renaming struct {
	// schema is the tool's schema as the model sees it.
	schema object
	// originals maps the model's names to the server's.
	originals map[string]string
}

// renameProperties renames each property of a normalized schema whose name is not valid.
func renameProperties(root object) renaming {
	all := map[string]bool{}
	walk(root, func(schema object) {
		properties, _ := schema["properties"].(object)
		for name := range properties {
			all[name] = true
		}
	})
	// The valid names are included, so that no new name collides with one of them.
	valid := uniqueNames(slices.Collect(maps.Keys(all)), maxNameBytes)
	maps.DeleteFunc(valid, func(name, _ string) bool { return validProperty.MatchString(name) })
	if len(valid) == 0 {
		return renaming{}
	}
	r := renaming{schema: root, originals: map[string]string{}}
	walk(root, func(schema object) {
		properties, _ := schema["properties"].(object)
		for _, name := range slices.Collect(maps.Keys(properties)) {
			if valid[name] == "" {
				continue
			}
			// The tool's description uses the server's name, so the model needs both.
			property, _ := properties[name].(object)
			description, _ := property["description"].(string)
			property["description"] = strings.TrimSpace(description + " (Sent as " + name + ".)")
			delete(properties, name)
			properties[valid[name]], r.originals[valid[name]] = property, name
		}
		required, _ := schema["required"].([]any)
		for i, value := range required {
			if name, _ := value.(string); valid[name] != "" {
				required[i] = valid[name]
			}
		}
	})
	return r
}

// restore returns a call's arguments with the server's names.
func (r renaming) restore(arguments json.RawMessage) json.RawMessage {
	var value any
	if len(r.originals) == 0 || !rawjson.DecodeExactly(arguments, &value) {
		return arguments
	}
	return encode(r.restoreValue(value, []any{r.schema}))
}

// restoreValue renames a key only where one of the value's schemas declares it, so
// that the keys of a free-form object stay as they are.
func (r renaming) restoreValue(value any, nodes []any) any {
	schemas := r.applicable(nodes)
	switch value := value.(type) {
	case []any:
		var itemSchemas []any
		for _, schema := range schemas {
			itemSchemas = slices.Concat(itemSchemas, asList(schema["items"]), asList(schema["prefixItems"]))
		}
		for i, item := range value {
			value[i] = r.restoreValue(item, itemSchemas)
		}
	case object:
		restored := object{}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			name := key
			memberSchemas, declared := schemasOfMember(schemas, key)
			if original, renamed := r.originals[key]; renamed && declared {
				name = original
			}
			restored[name] = r.restoreValue(value[key], memberSchemas)
		}
		return restored
	}
	return value
}

// schemasOfMember returns the schemas that may describe an object's member, and
// reports whether the member is a declared property.
func schemasOfMember(schemas []object, key string) (found []any, declared bool) {
	var others []any
	for _, schema := range schemas {
		properties, _ := schema["properties"].(object)
		patterns, _ := schema["patternProperties"].(object)
		found = append(found, asList(properties[key])...)
		others = slices.AppendSeq(append(others, schema["additionalProperties"]), maps.Values(patterns))
	}
	if len(found) == 0 {
		return others, false
	}
	return found, true
}

// applicable returns the schemas among nodes, and every schema that those refer to or combine.
func (r renaming) applicable(nodes []any) (schemas []object) {
	followed := map[string]bool{}
	pending := slices.Clone(nodes)
	for len(pending) > 0 {
		schema, _ := pending[0].(object)
		pending = pending[1:]
		if schema == nil {
			continue
		}
		schemas = append(schemas, schema)
		if ref, ok := schema["$ref"].(string); ok && !followed[ref] {
			followed[ref] = true
			pending = append(pending, resolveRef(r.schema, ref))
		}
		for _, keyword := range append([]string{"then", "else"}, combiningKeywords...) {
			pending = append(pending, asList(schema[keyword])...)
		}
		dependent, _ := schema["dependentSchemas"].(object)
		pending = slices.AppendSeq(pending, maps.Values(dependent))
	}
	return schemas
}
