package channel

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// maxSchemaValues bounds a schema once its references are written out.
const maxSchemaValues = 20_000

// checkReferences refuses a schema that cannot be written out in full. The
// validator follows a loop until the stack overflows, which ends the process.
func checkReferences(schema *jsonschema.Schema) error {
	plain, err := json.Marshal(schema) // with each keyword in its one spelling
	if err != nil {
		return err
	}
	e := expansion{room: maxSchemaValues}
	if err := json.Unmarshal(plain, &e.root); err != nil {
		return err
	}
	if top, ok := e.root.(map[string]any); ok {
		delete(top, "$id") // only one further down changes what a pointer means
	}
	if !e.fits(e.root) {
		return errors.New(`each $ref must be a pointer such as "#/$defs/name" that does not lead back to itself, with no $dynamicRef or inner $id`)
	}
	return nil
}

type expansion struct {
	root any
	room int
}

func (e *expansion) fits(value any) bool {
	if e.room--; e.room < 0 {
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
				if member = e.find(text); member == nil {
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

// find returns what a pointer with no escapes names, or nil.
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
