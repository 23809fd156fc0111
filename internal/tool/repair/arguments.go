package repair

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"agent/internal/rawjson"
	"agent/internal/transcript"
)

// schema is the part of a JSON Schema that repairs use. A field that is missing or has another type is left empty.
type schema struct {
	// Type is empty where several types are allowed, so such a value is never converted.
	Type                 string
	Enum                 []json.RawMessage
	Items                *schema
	Properties           map[string]*schema
	Required             []string
	AdditionalProperties json.RawMessage
}

// Arguments gives the members of a JSON object the names and types that a tool's
// schema asks for. Their order and the digits of their numbers are kept.
func Arguments(object, toolSchema json.RawMessage) json.RawMessage {
	var s schema
	_ = json.Unmarshal(toolSchema, &s)
	members := rawjson.Members(object)
	if inner := s.unwrap(members); inner != nil {
		object, members = inner, rawjson.Members(inner)
	}
	return s.coerceObject(object, members)
}

// unwrap finds the arguments inside {"arguments": {…}}, which imitates a whole call.
// It returns nil for the members of any other object.
func (s *schema) unwrap(members []rawjson.Member) json.RawMessage {
	if !s.closed() || len(members) != 1 || s.has(members[0].Name) || !slices.Contains([]string{"arguments", "parameters", "args", "input"}, members[0].Name) {
		return nil
	}
	inner, _ := Object(members[0].Value)
	return inner
}

// closed reports whether the schema forbids properties that it does not declare.
func (s *schema) closed() bool { return string(s.AdditionalProperties) == "false" }

func (s *schema) has(name string) bool {
	_, declared := s.Properties[name]
	return declared
}

// coerce converts value to the type of s. It returns value unchanged if the conversion would be ambiguous.
func (s *schema) coerce(value json.RawMessage) json.RawMessage {
	if s == nil || s.Type == "string" && s.Enum == nil {
		return value
	}
	if text, quoted := unquote(value); quoted {
		if converted := s.fromText(text); converted != nil {
			value = converted
		}
	}
	switch {
	case s.Type == "array" && value[0] == '[':
		return s.coerceArray(value)
	case s.Type == "array" && s.Items.isSingleItem(value):
		return s.coerceArray(slices.Concat([]byte("["), value, []byte("]")))
	case s.Type == "object" && value[0] == '{':
		return s.coerceObject(value, rawjson.Members(value))
	}
	return value
}

// fromText parses a value that the model wrote as a string. It returns nil if text is not a value of s.
func (s *schema) fromText(text string) json.RawMessage {
	if s.Type == "string" {
		return s.enumValue(text)
	}
	if s.Type == "boolean" {
		text = strings.ToLower(text)
	}
	firstBytes := map[string]string{"integer": "-0123456789", "number": "-0123456789", "boolean": "tf", "array": "[", "object": "{"}
	value, err := onlyValue([]byte(text))
	if err != nil || strings.IndexByte(firstBytes[s.Type], value[0]) < 0 {
		return nil
	}
	return value
}

// enumValue returns the value of the enum that matches text, ignoring case and separators.
func (s *schema) enumValue(text string) json.RawMessage {
	values := map[string]json.RawMessage{}
	for _, value := range s.Enum {
		if name, quoted := unquote(value); quoted {
			values[name] = value
		}
	}
	// Symbols such as "-" and "_" all fold to "", yet they are different values.
	if name, found := onlyMatch(text, slices.Collect(maps.Keys(values)), nil); found && foldName(text) != "" {
		return values[name]
	}
	return nil
}

// isSingleItem reports whether value is one item of type s, given where a list was wanted. A string that starts
// with a bracket does not count, since it is more likely a malformed list.
func (s *schema) isSingleItem(value json.RawMessage) bool {
	if s == nil {
		return false
	}
	text, quoted := unquote(value)
	text = strings.TrimSpace(text)
	return s.Type == "string" && quoted && text != "" && text[0] != '[' || s.Type == "object" && value[0] == '{'
}

func (s *schema) coerceArray(array json.RawMessage) json.RawMessage {
	var items []json.RawMessage
	_ = json.Unmarshal(array, &items) // It is valid.
	changed := false
	for i, item := range items {
		items[i] = s.Items.coerce(item)
		changed = changed || !bytes.Equal(items[i], item)
	}
	if changed {
		array, _ = transcript.JSON(items)
	}
	return array
}

func (s *schema) coerceObject(object json.RawMessage, members []rawjson.Member) json.RawMessage {
	members, changed := s.translate(members)
	given := map[string]bool{}
	for _, m := range members {
		given[m.Name] = true
	}
	for i, m := range members {
		if name, found := s.intendedName(m.Name); found && !given[name] {
			members[i].Name, given[name], changed = name, true, true
		}
		members[i].Value = s.Properties[members[i].Name].coerce(m.Value)
		changed = changed || !bytes.Equal(members[i].Value, m.Value)
	}
	if !changed {
		return object
	}
	var encoded [][]byte
	for _, m := range members {
		name, _ := transcript.JSON(m.Name)
		encoded = append(encoded, slices.Concat(name, []byte(":"), m.Value))
	}
	return slices.Concat([]byte("{"), bytes.Join(encoded, []byte(",")), []byte("}"))
}

// intendedName finds the property that an unknown name stands for. A schema that allows additional properties
// accepts unknown names, so there a name is changed only to supply a required property.
func (s *schema) intendedName(name string) (string, bool) {
	if s.has(name) {
		return "", false
	}
	candidates := s.Required
	if s.closed() {
		candidates = slices.Collect(maps.Keys(s.Properties))
	}
	return onlyMatch(name, candidates, argumentAliases)
}

// translate rewrites arguments that follow the conventions of other agents' tools, where s has an exact
// equivalent but renaming or converting is not enough.
func (s *schema) translate(members []rawjson.Member) (translated []rawjson.Member, changed bool) {
	isGrep := s.has("files_only") && !s.has("output_mode") && !slices.ContainsFunc(members, func(m rawjson.Member) bool { return m.Name == "files_only" })
	for _, m := range members {
		switch {
		case isGrep && (isMember(m, "-n", `true`) || isMember(m, "output_mode", `"content"`)): // This is what grep does anyway.
			changed = true
			continue
		case isGrep && isMember(m, "output_mode", `"files_with_matches"`):
			m, changed = rawjson.Member{Name: "files_only", Value: json.RawMessage("true")}, true
		case m.Name == "command" && s.Properties[m.Name] != nil && s.Properties[m.Name].Type == "string":
			if script := scriptOf(m.Value); script != nil {
				m.Value, changed = script, true
			}
		}
		translated = append(translated, m)
	}
	return translated, changed
}

func isMember(m rawjson.Member, name, value string) bool {
	return m.Name == name && string(m.Value) == value
}

// scriptOf returns SCRIPT from ["bash", "-lc", SCRIPT], and nil from any other value.
func scriptOf(value json.RawMessage) json.RawMessage {
	var words []string
	if value[0] != '[' || json.Unmarshal(value, &words) != nil || len(words) != 3 ||
		!slices.Contains([]string{"bash", "sh"}, words[0]) || !slices.Contains([]string{"-c", "-lc"}, words[1]) {
		return nil
	}
	script, _ := transcript.JSON(words[2])
	return script
}
