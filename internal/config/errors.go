package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// keyError returns the error for a problem with one key of a config file.
func keyError(path string, line int, key []string, problem string) error {
	parts := make([]string, len(key))
	for i, part := range key {
		parts[i] = part
		if !matches(`^[\w-]+$`, part) {
			parts[i] = strconv.Quote(part)
		}
	}
	return fmt.Errorf("%s:%d: %s %s", path, line, strings.Join(parts, "."), problem)
}

// explain rewrites the decoder's error, which names Go types, in terms of the file.
func explain(path, text string, err error) error {
	failure, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %w", path, err)
	}
	line, _ := failure.Position()
	message := strings.TrimPrefix(failure.Error(), "toml: ")
	key := []string(failure.Key())
	want, depth := typeAt(key)
	_, unknown := errors.AsType[*toml.StrictMissingError](err)
	switch {
	case unknown && depth < len(key) && want.Kind() == reflect.Struct:
		return keyError(path, line, key[:depth+1], "is not a setting; the keys here are "+strings.Join(keysOf(want), ", "))
	case depth > 0 && (unknown || strings.HasPrefix(message, "cannot ")):
		return keyError(path, line, key[:depth], "must be "+describe(want))
	case strings.ContainsAny(lineAt(text, line), "\u00a0“”‘’"): // The decoder names only the first byte.
		return fmt.Errorf("%s:%d: this line is not valid TOML, and has a no-break space or a curly quote: retype it", path, line)
	case strings.Contains(message, "escape") && strings.Contains(lineAt(text, line), `\`):
		return fmt.Errorf("%s:%d: this line is not valid TOML, as a backslash in double quotes starts an escape: %s", path, line, backslashAdvice)
	case len(key) > 0:
		return keyError(path, line, key, "is not valid TOML: "+message)
	}
	return fmt.Errorf("%s:%d: this line is not valid TOML: %s", path, line, message)
}

func lineAt(text string, number int) string {
	lines := strings.Split(text, "\n")
	return lines[min(max(number, 1), len(lines))-1]
}

// typeAt follows a dotted key through the type document for as long as its parts exist.
// It returns the type that it reached, and the number of parts that it followed.
func typeAt(key []string) (reflect.Type, int) {
	at := reflect.TypeFor[document]()
	for depth, part := range key {
		if at == reflect.TypeFor[[]hookTable]() {
			at = at.Elem()
		}
		switch at.Kind() {
		case reflect.Map:
			at = at.Elem()
		case reflect.Struct:
			i := slices.Index(keysOf(at), strings.ToLower(part))
			if i < 0 {
				return at, depth
			}
			at = at.Field(i).Type
			if at.Kind() == reflect.Pointer {
				at = at.Elem()
			}
		default:
			return at, depth
		}
	}
	return at, len(key)
}

func keysOf(table reflect.Type) []string {
	var keys []string
	for field := range table.Fields() {
		if field.IsExported() {
			keys = append(keys, field.Tag.Get("toml"))
		}
	}
	return keys
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string in quotes"
	case reflect.Int:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Struct {
			return "a list of tables, each with its name in [[double brackets]]"
		}
		return `a list of strings, such as ["a", "b"]`
	default:
		return "a table"
	}
}

// lineOf returns the number of the line that sets key or, if there is none, of the
// line that starts the nearest table or inline table around it.
func lineOf(text string, key []string) int {
	var parser unstable.Parser
	parser.Reset([]byte(text))
	var table []string
	line, best := 1, 0
	for parser.NextExpression() {
		expression := parser.Expression()
		var path []string
		if expression.Kind == unstable.KeyValue {
			path = slices.Clone(table)
		}
		var last unstable.Range
		for parts := expression.Key(); parts.Next(); {
			path = append(path, string(parts.Node().Data))
			last = parts.Node().Raw
		}
		if expression.Kind != unstable.KeyValue {
			table = path
		}
		if n := min(len(path), len(key)); n > best && slices.EqualFunc(path[:n], key[:n], strings.EqualFold) {
			line, best = parser.Shape(last).Start.Line, n
		}
	}
	return line
}
