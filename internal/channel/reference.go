package channel

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// maxSchemaValues limits the number of values in a schema once every $ref is expanded.
const maxSchemaValues = 20_000

// checkReferences refuses a schema whose references cannot be expanded in full. The validator would follow
// a cycle until the stack overflowed, which ends the process.
func checkReferences(schema *jsonschema.Schema) error {
	plain, err := json.Marshal(schema) // This normalises the spelling of the keywords.
	if err != nil {
		return err
	}
	e := expansion{budget: maxSchemaValues}
	if err := json.Unmarshal(plain, &e.root); err != nil {
		return err
	}
	if top, ok := e.root.(map[string]any); ok {
		delete(top, "$id") // Only a nested $id changes what a pointer means.
	}
	if !e.fits(e.root) {
		return errors.New(`each $ref must be a pointer such as "#/$defs/name" that does not lead back to itself, with no $dynamicRef or inner $id`)
	}
	return nil
}

// expansion walks a schema as if every $ref were expanded. budget is how many more values it may visit.
type expansion struct {
	root   any
	budget int
}

func (e *expansion) fits(value any) bool {
	e.budget--
	if e.budget < 0 {
		return false
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			if !e.fits(item) {
				return false
			}
		}
	case map[string]any:
		for key, member := range value {
			text, isText := member.(string)
			if isText && key == "$ref" {
				member = e.find(text)
				if member == nil {
					return false
				}
			}
			if isText && (key == "$id" || key == "$dynamicRef") || !e.fits(member) {
				return false
			}
		}
	}
	return true
}

// find returns the value that a JSON pointer names. It returns nil if there is none, or the pointer has escapes.
func (e *expansion) find(pointer string) any {
	path, ok := strings.CutPrefix(pointer, "#/")
	if !ok || strings.ContainsAny(path, "%~") {
		return nil
	}
	at := e.root
	for name := range strings.SplitSeq(path, "/") {
		members, _ := at.(map[string]any)
		items, _ := at.([]any)
		at = members[name]
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(items) {
			at = items[i]
		}
	}
	return at
}
