package schema

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// subschema is a schema with its place in the document.
type subschema struct {
	*jsonschema.Schema
	// pointer is a local reference, such as "#/properties/name".
	pointer string
}

// subschemas lists root and every schema inside it.
func subschemas(root *jsonschema.Schema) []subschema {
	all := []subschema{{root, "#"}}
	escape := strings.NewReplacer("~", "~0", "/", "~1", "%", "%25")
	for i := 0; i < len(all); i++ {
		s := all[i]
		add := func(path string, child *jsonschema.Schema) {
			if child != nil {
				all = append(all, subschema{child, s.pointer + "/" + path})
			}
		}
		for keyword, child := range map[string]*jsonschema.Schema{
			"items": s.Items, "additionalItems": s.AdditionalItems, "unevaluatedItems": s.UnevaluatedItems, "contains": s.Contains,
			"additionalProperties": s.AdditionalProperties, "unevaluatedProperties": s.UnevaluatedProperties, "propertyNames": s.PropertyNames,
			"not": s.Not, "if": s.If, "then": s.Then, "else": s.Else,
		} {
			add(keyword, child)
		}
		for keyword, children := range map[string][]*jsonschema.Schema{
			"allOf": s.AllOf, "anyOf": s.AnyOf, "oneOf": s.OneOf, "prefixItems": s.PrefixItems, "items": s.ItemsArray,
		} {
			for position, child := range children {
				add(keyword+"/"+strconv.Itoa(position), child)
			}
		}
		for keyword, children := range map[string]map[string]*jsonschema.Schema{
			"$defs": s.Defs, "definitions": s.Definitions, "properties": s.Properties, "patternProperties": s.PatternProperties,
			"dependentSchemas": s.DependentSchemas, "dependencies": s.DependencySchemas,
		} {
			for name, child := range children {
				add(keyword+"/"+escape.Replace(name), child)
			}
		}
	}
	slices.SortFunc(all, func(a, b subschema) int { return strings.Compare(a.pointer, b.pointer) })
	return all
}

// chooseDraft sets root's "$schema" to the nearest of the two drafts that the validator knows.
func chooseDraft(root *jsonschema.Schema, all []subschema) error {
	// The validator would ignore these keywords under draft 2020-12.
	old := slices.IndexFunc(all, func(s subschema) bool {
		return s.ItemsArray != nil || s.DependencySchemas != nil || s.DependencyStrings != nil
	})
	_, version, _ := strings.Cut(strings.TrimSuffix(root.Schema, "#"), "://json-schema.org/")
	switch {
	case version == "draft-04/schema", version == "draft-06/schema", version == "draft-07/schema":
		root.Schema = draft7
	case root.Schema != "" && version != "schema" && version != "draft/2019-09/schema" && version != "draft/2020-12/schema":
		return fmt.Errorf(`the "$schema" %.100q is not known: leave it out, or use %s`, root.Schema, draft2020)
	case old < 0:
		root.Schema = draft2020
	case root.Schema == "":
		root.Schema = draft7
	default:
		return fmt.Errorf(`%s has "dependencies" or a list of "items", which belong to draft 7: set "$schema" to %s`, all[old].pointer, draft7)
	}
	return nil
}

// checkTypes refuses a misspelt type, which no answer could have.
func checkTypes(all []subschema) error {
	known := []string{"object", "array", "string", "number", "integer", "boolean", "null"}
	for _, s := range all {
		for _, name := range append([]string{s.Type}, s.Types...) {
			if name != "" && !slices.Contains(known, name) {
				return fmt.Errorf("%s has the type %.40q: the types are %s", s.pointer, name, strings.Join(known, ", "))
			}
		}
	}
	return nil
}

// checkCycles refuses a schema that reaches itself without going into a part of the value.
// Validating against it would never end.
func checkCycles(all []subschema) error {
	named := map[string][]*jsonschema.Schema{}
	for _, s := range all {
		for _, name := range []string{s.pointer, "#" + s.Anchor, "#" + s.DynamicAnchor, s.ID} {
			if name != "" && (name != "#" || s.pointer == "#") {
				named[referenceKey(name)] = append(named[referenceKey(name)], s.Schema)
			}
		}
	}
	entered, cleared := map[*jsonschema.Schema]bool{}, map[*jsonschema.Schema]bool{}
	var loops func(*jsonschema.Schema) bool
	loops = func(s *jsonschema.Schema) bool {
		if s == nil || cleared[s] {
			return false
		}
		if entered[s] {
			return true
		}
		entered[s] = true
		next := slices.Concat(s.AllOf, s.AnyOf, s.OneOf, []*jsonschema.Schema{s.Not, s.If, s.Then, s.Else},
			slices.Collect(maps.Values(s.DependentSchemas)), slices.Collect(maps.Values(s.DependencySchemas)),
			named[referenceKey(s.Ref)], named[referenceKey(s.DynamicRef)])
		cleared[s] = !slices.ContainsFunc(next, loops)
		return !cleared[s]
	}
	for _, s := range all {
		if loops(s.Schema) {
			return fmt.Errorf(`%s leads to a "$ref" that refers to itself without end`, s.pointer)
		}
	}
	return nil
}

// referenceKey is the same for the usual spellings of one reference: its fragment or, if it has none, its last segment.
func referenceKey(ref string) string {
	if unescaped, err := url.PathUnescape(ref); err == nil {
		ref = unescaped
	}
	document, fragment, hasFragment := strings.Cut(ref, "#")
	if fragment != "" || hasFragment && document == "" {
		return "#" + fragment
	}
	return document[strings.LastIndex(strings.TrimSuffix(document, "/"), "/")+1:]
}
