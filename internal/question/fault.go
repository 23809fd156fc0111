package question

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// The validator's message is a trail of locations, the keyword that failed, and
// a reason that is written for programmers.
var trail = regexp.MustCompile(`^(?:validating [^ ]*: )*(?:(\w+): )?`)

// validate names every field that is wrong.
func (f *form) validate(value any) error {
	object, ok := value.(map[string]any)
	if !ok {
		return errors.New("the answer must be an object with the form's fields")
	}
	var faults []string
	for _, field := range f.fields {
		if given, ok := object[field.Name]; !ok && field.Required {
			faults = append(faults, field.Label+" is required")
		} else if fault := faultOf(field, f.schema.Schema().Properties[field.Name], given); ok && fault != "" {
			faults = append(faults, field.Label+": "+fault)
		}
	}
	if len(faults) > 0 {
		return fmt.Errorf("%.600s", strings.Join(faults, "; "))
	}
	if err := f.schema.Validate(object); err != nil {
		return fmt.Errorf("%.300s", trail.ReplaceAllString(err.Error(), ""))
	}
	return nil
}

// faultOf says what a field's value must be, or "" if it is valid.
func faultOf(field Field, property *jsonschema.Schema, value any) string {
	if check(property, value) == nil {
		return ""
	}
	property = withoutNull(property)
	err := check(property, value)
	if err == nil || field.Widget == JSONWidget { // whose fault may lie anywhere inside
		return "is not valid: " + trail.ReplaceAllString(fmt.Sprint(err), "")
	}
	switch keyword := trail.FindStringSubmatch(err.Error())[1]; {
	case keyword == "minItems" && property.MinItems != nil:
		return fmt.Sprintf("needs at least %d", *property.MinItems)
	case keyword == "maxItems" && property.MaxItems != nil:
		return fmt.Sprintf("takes at most %d", *property.MaxItems)
	case len(field.Labels) > 0:
		return "must be chosen from: " + strings.Join(field.Labels, ", ")
	case keyword == "type":
		return "must be " + map[string]string{"string": "text", "number": "a number", "integer": "a whole number", "boolean": "true or false"}[kindOf(property)]
	case keyword == "minimum" && property.Minimum != nil:
		return fmt.Sprintf("must be at least %v", *property.Minimum)
	case keyword == "maximum" && property.Maximum != nil:
		return fmt.Sprintf("must be at most %v", *property.Maximum)
	case keyword == "minLength" && property.MinLength != nil:
		return fmt.Sprintf("needs at least %d characters", *property.MinLength)
	case keyword == "maxLength" && property.MaxLength != nil:
		return fmt.Sprintf("takes at most %d characters", *property.MaxLength)
	case keyword == "pattern":
		return "must match " + property.Pattern
	}
	return "is not valid: " + trail.ReplaceAllString(err.Error(), "")
}

func check(property *jsonschema.Schema, value any) error {
	resolved, err := property.Resolve(nil)
	if err != nil {
		return err
	}
	return resolved.Validate(value)
}
