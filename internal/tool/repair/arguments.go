package repair

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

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

// member is one name and value of an object.
type member struct {
	name  string
	value json.RawMessage
}

// Arguments gives the members of a JSON object the names and types that a tool's
// schema asks for. Their order and the digits of their numbers are kept.
func Arguments(object, toolSchema json.RawMessage) json.RawMessage {
	var s schema
	_ = json.Unmarshal(toolSchema, &s)
	members := membersOf(object)
	if inner := s.unwrap(members); inner != nil {
		object, members = inner, membersOf(inner)
	}
	return s.coerceObject(object, members)
}

// unwrap finds the arguments inside {"arguments": {…}}, which imitates a whole call.
// It returns nil for the members of any other object.
func (s *schema) unwrap(members []member) json.RawMessage {
	if !s.closed() || len(members) != 1 || s.has(members[0].name) || !slices.Contains([]string{"arguments", "parameters", "args", "input"}, members[0].name) {
		return nil
	}
	inner, _ := Object(members[0].value)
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
		return s.coerceObject(value, membersOf(value))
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

func (s *schema) coerceObject(object json.RawMessage, members []member) json.RawMessage {
	members, changed := s.translate(members)
	given := map[string]bool{}
	for _, m := range members {
		given[m.name] = true
	}
	for i, m := range members {
		if name, found := s.intendedName(m.name); found && !given[name] {
			members[i].name, given[name], changed = name, true, true
		}
		members[i].value = s.Properties[members[i].name].coerce(m.value)
		changed = changed || !bytes.Equal(members[i].value, m.value)
	}
	if !changed {
		return object
	}
	var encoded [][]byte
	for _, m := range members {
		name, _ := transcript.JSON(m.name)
		encoded = append(encoded, slices.Concat(name, []byte(":"), m.value))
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

// membersOf lists the members of a valid JSON object, in order.
func membersOf(object json.RawMessage) (members []member) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	_, _ = decoder.Token() // This is the opening brace.
	for decoder.More() {
		name, _ := decoder.Token()
		m := member{name: name.(string)}
		_ = decoder.Decode(&m.value)
		members = append(members, m)
	}
	return members
}

// translate rewrites arguments that follow the conventions of other agents' tools, where s has an exact
// equivalent but renaming or converting is not enough.
func (s *schema) translate(members []member) (translated []member, changed bool) {
	isGrep := s.has("files_only") && !s.has("output_mode") && !slices.ContainsFunc(members, func(m member) bool { return m.name == "files_only" })
	for _, m := range members {
		switch {
		case isGrep && (m.is("-n", `true`) || m.is("output_mode", `"content"`)): // This is what grep does anyway.
			changed = true
			continue
		case isGrep && m.is("output_mode", `"files_with_matches"`):
			m, changed = member{"files_only", json.RawMessage("true")}, true
		case m.name == "command" && s.Properties[m.name] != nil && s.Properties[m.name].Type == "string":
			if script := scriptOf(m.value); script != nil {
				m.value, changed = script, true
			}
		}
		translated = append(translated, m)
	}
	return translated, changed
}

func (m member) is(name, value string) bool { return m.name == name && string(m.value) == value }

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
