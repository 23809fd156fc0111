package question

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// errorPrefix matches the start of the validator's message: a list of locations, then the keyword that failed.
// The rest of the message is a reason that is written for programmers.
var errorPrefix = regexp.MustCompile(`^(?:validating [^ ]*: )*(?:(\w+): )?`)

// validate checks an answer against the form. Its error names every field that is wrong.
func (f *form) validate(answer json.RawMessage) error {
	var object map[string]any
	if json.Unmarshal(answer, &object) != nil {
		return errors.New("the answer must be an object with the form's fields")
	}
	decoded, _ := decodeExactly(answer)
	exact, _ := decoded.(map[string]any)
	var problems []string
	for _, field := range f.fields {
		given, ok := object[field.Name]
		if !ok {
			if field.Required {
				problems = append(problems, field.Label+" is required")
			}
			continue
		}
		problem := cmp.Or(problemWith(field, f.schema.Schema().Properties[field.Name], given), f.multiples.properties[field.Name].problem(exact[field.Name]))
		if problem != "" {
			problems = append(problems, field.Label+": "+problem)
		}
	}
	if len(problems) > 0 {
		return fmt.Errorf("%.600s", strings.Join(problems, "; "))
	}
	if err := f.schema.Validate(object); err != nil {
		return fmt.Errorf("the answer %.300s", plainReason(err))
	}
	return nil
}

// problemWith says what is wrong with a field's value, or returns "" if the value is valid.
func problemWith(field Field, property *jsonschema.Schema, value any) string {
	if check(property, value) == nil {
		return ""
	}
	property = withoutNull(property)
	err := check(property, value)
	if err == nil || field.Widget == JSONWidget { // the problem may be anywhere inside a JSON value
		return plainReason(err)
	}
	switch keyword := errorPrefix.FindStringSubmatch(err.Error())[1]; {
	case keyword == "minItems" && property.MinItems != nil:
		return fmt.Sprintf("needs at least %d", *property.MinItems)
	case keyword == "maxItems" && property.MaxItems != nil:
		return fmt.Sprintf("takes at most %d", *property.MaxItems)
	case len(field.Labels) > 0:
		return "must be chosen from: " + strings.Join(field.Labels, ", ")
	case keyword == "type":
		return "must be " + map[string]string{"string": "text", "number": "a number", "integer": "a whole number", "boolean": "true or false"}[kindOf(property)]
	case keyword == "minimum" && property.Minimum != nil:
		return "must be at least " + plainNumber(*property.Minimum)
	case keyword == "maximum" && property.Maximum != nil:
		return "must be at most " + plainNumber(*property.Maximum)
	case keyword == "exclusiveMinimum" && property.ExclusiveMinimum != nil:
		return "must be more than " + plainNumber(*property.ExclusiveMinimum)
	case keyword == "exclusiveMaximum" && property.ExclusiveMaximum != nil:
		return "must be less than " + plainNumber(*property.ExclusiveMaximum)
	case keyword == "minLength" && property.MinLength != nil:
		return fmt.Sprintf("needs at least %d characters", *property.MinLength)
	case keyword == "maxLength" && property.MaxLength != nil:
		return fmt.Sprintf("takes at most %d characters", *property.MaxLength)
	case keyword == "pattern" && len(property.Examples) > 0:
		return fmt.Sprintf("is not in the expected format, such as %v", property.Examples[0])
	}
	return plainReason(err)
}

// plainReason words a validation error for the user. It keeps the validator's own reason, unless that would
// quote a pattern, a fraction or a schema.
func plainReason(err error) string {
	switch errorPrefix.FindStringSubmatch(fmt.Sprint(err))[1] {
	case "pattern":
		return "is not in the expected format"
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
		return "has a number that is not allowed"
	case "anyOf", "oneOf", "not", "contains":
		return "is not one of the accepted values"
	}
	return "is not valid: " + errorPrefix.ReplaceAllString(fmt.Sprint(err), "")
}

func check(property *jsonschema.Schema, value any) error {
	resolved, err := property.Resolve(nil)
	if err != nil {
		return err
	}
	return resolved.Validate(value)
}
