package schema

import (
	"encoding/json"
	"fmt"
	"math/big"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"agent/internal/rawjson"
)

// number is one number of a JSON value.
type number struct {
	exact *big.Rat
	// narrowed is the int64, uint64 or float64 that the validator gets in its place.
	narrowed any
}

func parseNumber(text json.Number) (number, error) {
	const longest = 2000
	rounded, err := text.Float64()
	mantissa, _, _ := strings.Cut(strings.ToLower(text.String()), "e")
	if strings.Trim(mantissa, "-0.") == "" {
		return number{new(big.Rat), 0.0}, nil
	}
	if err != nil || rounded == 0 || len(text) > longest { // A huge exponent would be slow to expand.
		return number{}, fmt.Errorf("the number %.40s is out of range", text)
	}
	exact, _ := new(big.Rat).SetString(text.String())
	switch {
	case exact.IsInt() && exact.Num().IsInt64():
		return number{exact, exact.Num().Int64()}, nil
	case exact.IsInt() && exact.Num().IsUint64():
		return number{exact, exact.Num().Uint64()}, nil
	}
	return number{exact, rounded}, nil
}

// narrow replaces each json.Number in value, which the validator would take for a string, and adds it to found.
func narrow(value any, found *[]number) (_ any, err error) {
	switch value := value.(type) {
	case json.Number:
		n, err := parseNumber(value)
		*found = append(*found, n)
		return n.narrowed, err
	case []any:
		for i := range value {
			value[i], err = narrow(value[i], found)
			if err != nil {
				return nil, err
			}
		}
	case map[string]any:
		for name := range value {
			value[name], err = narrow(value[name], found)
			if err != nil {
				return nil, err
			}
		}
	}
	return value, nil
}

// numberRule stands in for a keyword such as "maximum" or "multipleOf". The validator checks those with floats,
// for which 19.99 is no multiple of 0.01. So the keyword becomes {"not": {"enum": …}}, and before each
// validation the enum is given the answer's numbers that break the rule. The validator still decides
// which numbers the rule applies to.
type numberRule struct {
	keyword string
	written json.Number
	limit   *big.Rat
	broken  *jsonschema.Schema
}

// makeNumbersExact replaces the numeric keywords with rules, and restores the digits of "const" and "enum" from document.
func makeNumbersExact(all []subschema, document any) (rules []numberRule, err error) {
	for _, s := range all {
		keywords, _ := rawjson.Find(document, s.pointer).(map[string]any)
		exact, err := narrow([]any{keywords["const"], keywords["enum"]}, new([]number))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.pointer, err)
		}
		if s.Const != nil {
			*s.Const = exact.([]any)[0]
		}
		s.Enum, _ = exact.([]any)[1].([]any)
		s.Minimum, s.Maximum, s.ExclusiveMinimum, s.ExclusiveMaximum, s.MultipleOf = nil, nil, nil, nil, nil
		for _, keyword := range []string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"} {
			written, given := keywords[keyword].(json.Number)
			if !given {
				continue
			}
			limit, err := parseNumber(written)
			if err != nil || keyword == "multipleOf" && limit.exact.Sign() <= 0 {
				return nil, fmt.Errorf("%s: %q cannot be %.40s", s.pointer, keyword, written)
			}
			broken := &jsonschema.Schema{Anchor: fmt.Sprintf("number-rule-%d-", len(rules))} // The validator's message names the anchor.
			s.AllOf = append(s.AllOf, &jsonschema.Schema{Not: broken})
			rules = append(rules, numberRule{keyword, written, limit.exact, broken})
		}
	}
	return rules, nil
}

// prepare makes the rule refuse those of an answer's numbers that break it.
func (r numberRule) prepare(numbers []number) {
	r.broken.Enum = []any{}
	seen := map[any]bool{}
	for _, n := range numbers {
		if !seen[n.narrowed] && !r.allows(n.exact) {
			r.broken.Enum, seen[n.narrowed] = append(r.broken.Enum, n.narrowed), true
		}
	}
}

func (r numberRule) allows(n *big.Rat) bool {
	switch r.keyword {
	case "minimum":
		return n.Cmp(r.limit) >= 0
	case "maximum":
		return n.Cmp(r.limit) <= 0
	case "exclusiveMinimum":
		return n.Cmp(r.limit) > 0
	case "exclusiveMaximum":
		return n.Cmp(r.limit) < 0
	default:
		return new(big.Rat).Quo(n, r.limit).IsInt()
	}
}

// explain rewrites what the validator says of a broken rule, in terms of the keyword that the author wrote.
func (r numberRule) explain(reason string) string {
	before, after, found := strings.Cut(reason, ": not: validated against "+r.broken.String())
	if !found {
		return reason
	}
	before = before[:max(strings.LastIndex(before, "/allOf/"), 0)]
	return fmt.Sprintf("%s: the number breaks %q: %s%s", before, r.keyword, r.written, r.explain(after))
}
