package mcp

import (
	"fmt"
	"path"
)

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
