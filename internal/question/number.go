package question

import (
	"encoding/json"
	"math/big"
	"strconv"

	"github.com/google/jsonschema-go/jsonschema"

	"agent/internal/rawjson"
)

// decodeExactly is json.Unmarshal, except that a number which a float64 would
// round stays a json.Number.
func decodeExactly(data []byte) (any, error) {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return nil, err
	}
	rawjson.DecodeExactly(data, &value) // it has just been read as JSON
	return narrowNumbers(value), nil
}

// narrowNumbers turns each json.Number into a float64, unless that would round it.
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

// decimal returns a number's exact decimal value, so that 0.01 is one hundredth. It returns nil for other values.
func decimal(value any) *big.Rat {
	var text string
	switch value := value.(type) {
	case float64:
		text = plainNumber(value)
	case json.Number:
		// A number that rounds to zero may have a huge exponent, which would be slow to expand.
		if rounded, _ := value.Float64(); rounded == 0 {
			return new(big.Rat)
		}
		text = value.String()
	}
	number, _ := new(big.Rat).SetString(text)
	return number
}

func plainNumber(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

// multiples holds the multipleOf keywords of a schema and its subschemas. They are checked here because the
// validator divides floats, for which 19.99 is not a multiple of 0.01.
type multiples struct {
	step       *float64
	items      *multiples
	properties map[string]*multiples
}

// extractMultiples removes the multipleOf keywords from the schema, and returns them.
func extractMultiples(schema *jsonschema.Schema) *multiples {
	if schema == nil {
		return nil
	}
	schema = withoutNull(schema)
	s := &multiples{step: schema.MultipleOf, items: extractMultiples(schema.Items), properties: map[string]*multiples{}}
	schema.MultipleOf = nil
	for name, property := range schema.Properties {
		s.properties[name] = extractMultiples(property)
	}
	return s
}

// problem says which multipleOf a value from decodeExactly violates, or returns "" if it violates none.
func (s *multiples) problem(value any) string {
	if s == nil {
		return ""
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			if problem := s.items.problem(item); problem != "" {
				return problem
			}
		}
	case map[string]any:
		for name, item := range value {
			if problem := s.properties[name].problem(item); problem != "" {
				return name + " " + problem
			}
		}
	}
	if number := decimal(value); number != nil && s.step != nil && *s.step > 0 && !number.Quo(number, decimal(*s.step)).IsInt() {
		return "must be a multiple of " + plainNumber(*s.step)
	}
	return ""
}
