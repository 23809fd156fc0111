// Package foreign reads the settings and MCP files of other coding agents and editors, and translates
// Claude Code's permission rules into ours.
//
// It works on text alone. The package config finds the files, and decides what is trusted. Unlike our own
// config, these files are read leniently: a part that cannot be used goes into a setup.File with the reason,
// and the rest still applies.
package foreign

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/pretty"

	"agent/internal/setup"
)

// object is a JSON object or a TOML table. Its take methods remove a key, so that the keys that remain are the unused ones.
type object map[string]any

// decodeJSON decodes text that may have comments and trailing commas. Its error quotes nothing of the text.
func decodeJSON(text string, into any) error {
	data := []byte(text)
	if !json.Valid(data) {
		data = pretty.Spec(data) // This keeps every offset.
	}
	if strings.TrimSpace(string(data)) == "" {
		return nil
	}
	err := json.Unmarshal(data, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := text[:min(max(int(syntax.Offset)-1, 0), len(text))]
		return fmt.Errorf("line %d is not valid JSON", strings.Count(before, "\n")+1)
	}
	if err != nil {
		return errors.New("it is not a JSON object of the expected shape")
	}
	return nil
}

func (o object) take(key string) any {
	value := o[key]
	delete(o, key)
	return value
}

func (o object) keys() []string { return slices.Sorted(maps.Keys(o)) }

// takeObject returns nil for a key that is absent. ok is false if the value is of another type.
func (o object) takeObject(key string) (table object, ok bool) {
	value := o.take(key)
	table, ok = value.(map[string]any)
	return table, ok || value == nil
}

// takeText returns "" for a key that is absent. ok is false if the value is a list or an object.
func (o object) takeText(key string) (text string, ok bool) { return asText(o.take(key)) }

// asText also takes a number or a boolean, since people write a port or a flag with no quotes.
func asText(value any) (text string, ok bool) {
	switch value := value.(type) {
	case nil:
		return "", true
	case string:
		return value, true
	case bool, float64, int64:
		data, err := json.Marshal(value)
		return string(data), err == nil
	}
	return "", false
}

// takeList takes a single text as a list of one. ok is false if an item has been left out because it is not text.
func (o object) takeList(key string) (list []string, ok bool) {
	value := o.take(key)
	items, isList := value.([]any)
	if !isList && value != nil {
		items = []any{value}
	}
	for _, item := range items {
		if text, isText := asText(item); isText {
			list = append(list, text)
		}
	}
	return list, len(list) == len(items)
}

// takeMap returns an object of texts. ok is false if the value, or one of its values, is of another type.
func (o object) takeMap(key string) (texts map[string]string, ok bool) {
	table, ok := o.takeObject(key)
	texts = map[string]string{}
	for name, value := range table {
		if text, isText := asText(value); isText {
			texts[name] = text
		} else {
			ok = false
		}
	}
	return texts, ok
}

// skipRest reports the keys that have not been taken.
func (o object) skipRest(prefix string, report *setup.File) {
	for _, key := range o.keys() {
		if key != "$schema" {
			report.Skip(prefix+key, "agent does not read it")
		}
	}
}
