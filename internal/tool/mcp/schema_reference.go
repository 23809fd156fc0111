package mcp

import (
	"fmt"
	"path"
)

// referenceAnnotations are the only keywords that Gemini takes beside $ref.
var referenceAnnotations = []string{"description", "default"}

// resolves reports whether a reference leads to a schema in the original, and not
// to nothing, to another document or round a loop of references.
func (m *mender) resolves(ref string) bool {
	const maxHops = 32
	for range maxHops {
		target := referent(m.original, ref)
		next, isReference := target["$ref"].(string)
		if !isReference {
			return target != nil
		}
		ref = next
	}
	return false
}

// reference returns a schema that refers to a mended copy of what ref names, with
// the annotations of site. The copy is in $defs, the one place that Moonshot lets
// a reference point to.
func (m *mender) reference(ref string, site object) object {
	if m.references[ref] == "" {
		stem := plain(path.Base(ref))
		name := stem
		for n := 2; hasAny(m.definitions, name); n++ {
			name = fmt.Sprint(stem, "-", n)
		}
		// The name is taken first, since the definition may refer to itself.
		m.references[ref], m.definitions[name] = "#/$defs/"+name, nil
		m.definitions[name] = m.value(referent(m.original, ref))
	}
	schema := object{"$ref": m.references[ref]}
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
				delete(referent(root, ref), keyword)
			}
		}
	})
}
