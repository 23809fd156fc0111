package modeltest

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// walkSchema applies rule to a JSON Schema and to every schema inside it. It returns the first error with
// its path added.
func walkSchema(node any, rule func(schema object) error) error {
	schema, ok := node.(object)
	if !ok {
		return nil
	}
	if err := rule(schema); err != nil {
		return err
	}
	children := object{"items": schema["items"], "additionalProperties": schema["additionalProperties"]}
	for _, keyword := range []string{"properties", "$defs", "definitions"} {
		named, _ := schema[keyword].(object)
		for name, child := range named {
			children[keyword+"."+name] = child
		}
	}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf", "prefixItems"} {
		listed, _ := schema[keyword].([]any)
		for i, child := range listed {
			children[fmt.Sprint(keyword, ".", i)] = child
		}
	}
	for _, path := range slices.Sorted(maps.Keys(children)) {
		if err := walkSchema(children[path], rule); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

// arraysHaveItems is OpenAI's rule.
func arraysHaveItems(schema object) error {
	types, _ := schema["type"].([]any)
	if (schema["type"] == "array" || slices.Contains(types, "array")) && schema["items"] == nil {
		return errors.New("array schema missing items")
	}
	return nil
}

var propertyName = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)

// propertyNamesArePlain is Anthropic's rule.
func propertyNamesArePlain(schema object) error {
	properties, _ := schema["properties"].(object)
	for name := range properties {
		if !propertyName.MatchString(name) {
			return fmt.Errorf("properties: Property keys should match pattern '%s'", propertyName)
		}
	}
	return nil
}

// enumsHaveTypes is Moonshot's rule.
func enumsHaveTypes(schema object) error {
	if (schema["enum"] != nil || schema["const"] != nil) && schema["type"] == nil {
		return errors.New("type is not defined")
	}
	return nil
}
