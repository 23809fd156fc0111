package question

import (
	"bytes"
	"encoding/json"
	"math/big"
	"strconv"

	"github.com/google/jsonschema-go/jsonschema"
)

// decodeExactly is json.Unmarshal, except that a number which a float64 would
// round stays a json.Number.
func decodeExactly(data []byte) (any, error) {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	return narrowNumbers(value), err
}

func narrowNumbers(value any) any {
	switch value := value.(type) {
	case json.Number:
		rounded, _ := value.Float64()
		if exact := decimal(value); exact != nil && exact.Cmp(decimal(rounded)) != 0 {
			return value
		}
		return rounded
	case []any:
		for i, item := range value {
			value[i] = narrowNumbers(item)
		}
	case map[string]any:
		for name, item := range value {
			value[name] = narrowNumbers(item)
		}
	}
	return value
}

// decimal is a number as it was written, so that 0.01 is one hundredth. It is nil for any other value.
func decimal(value any) *big.Rat {
	var text string
	switch value := value.(type) {
	case float64:
		text = plainNumber(value)
	case json.Number:
		// What rounds to zero may have an exponent that takes long to expand.
		if rounded, _ := value.Float64(); rounded == 0 {
			return new(big.Rat)
		}
		text = value.String()
	}
	number, _ := new(big.Rat).SetString(text)
	return number
}

func plainNumber(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

// steps holds the multipleOf keywords of a schema and of its parts. The validator
// divides in binary, where 19.99 is no multiple of 0.01, so they are checked here.
type steps struct {
	step       *float64
	items      *steps
	properties map[string]*steps
}

// takeSteps moves the keywords out of the schema.
func takeSteps(schema *jsonschema.Schema) *steps {
	if schema == nil {
		return nil
	}
	schema = withoutNull(schema)
	s := &steps{step: schema.MultipleOf, items: takeSteps(schema.Items), properties: map[string]*steps{}}
	schema.MultipleOf = nil
	for name, property := range schema.Properties {
		s.properties[name] = takeSteps(property)
	}
	return s
}

// fault says which step a value from decodeExactly misses, or "" if it misses none.
func (s *steps) fault(value any) string {
	if s == nil {
		return ""
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			if fault := s.items.fault(item); fault != "" {
				return fault
			}
		}
	case map[string]any:
		for name, item := range value {
			if fault := s.properties[name].fault(item); fault != "" {
				return name + " " + fault
			}
		}
	}
	if number := decimal(value); number != nil && s.step != nil && *s.step > 0 && !number.Quo(number, decimal(*s.step)).IsInt() {
		return "must be a multiple of " + plainNumber(*s.step)
	}
	return ""
}
