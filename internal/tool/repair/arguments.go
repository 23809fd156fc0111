package repair

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"agent/internal/transcript"
)

// schema is the part of a JSON Schema that repairs go by. Any of its fields may
// be missing, or of another type, and is then left empty.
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
	return s.fitObject(object, members)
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

func (s *schema) closed() bool { return string(s.AdditionalProperties) == "false" }

func (s *schema) has(name string) bool {
	_, declared := s.Properties[name]
	return declared
}

// fit returns value in the type of s, or unchanged if it has no one reading in that type.
func (s *schema) fit(value json.RawMessage) json.RawMessage {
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
		return s.fitArray(value)
	case s.Type == "array" && s.Items.takesAlone(value):
		return s.fitArray(slices.Concat([]byte("["), value, []byte("]")))
	case s.Type == "object" && value[0] == '{':
		return s.fitObject(value, membersOf(value))
	}
	return value
}

// fromText reads a value that was written as a string. It returns nil if text is no value of s.
func (s *schema) fromText(text string) json.RawMessage {
	if s.Type == "string" {
		return s.choice(text)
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

// choice returns the value of the enum that text is, but for its style.
func (s *schema) choice(text string) json.RawMessage {
	values := map[string]json.RawMessage{}
	for _, value := range s.Enum {
		if name, quoted := unquote(value); quoted {
			values[name] = value
		}
	}
	// Symbols such as "-" and "" look alike once folded, and are no matter of style.
	if name, found := onlyMatch(text, slices.Collect(maps.Keys(values)), nil); found && fold(text) != "" {
		return values[name]
	}
	return nil
}

// takesAlone reports whether value is one item, given where a list was wanted.
// A string that starts with a bracket is more likely a list that is broken.
func (s *schema) takesAlone(value json.RawMessage) bool {
	if s == nil {
		return false
	}
	text, quoted := unquote(value)
	text = strings.TrimSpace(text)
	return s.Type == "string" && quoted && text != "" && text[0] != '[' || s.Type == "object" && value[0] == '{'
}

func (s *schema) fitArray(array json.RawMessage) json.RawMessage {
	var items []json.RawMessage
	_ = json.Unmarshal(array, &items) // It is valid.
	changed := false
	for i, item := range items {
		items[i] = s.Items.fit(item)
		changed = changed || !bytes.Equal(items[i], item)
	}
	if changed {
		array, _ = transcript.JSON(items)
	}
	return array
}

func (s *schema) fitObject(object json.RawMessage, members []member) json.RawMessage {
	members, changed := s.translate(members)
	given := map[string]bool{}
	for _, m := range members {
		given[m.name] = true
	}
	for i, m := range members {
		if name, found := s.meantName(m.name); found && !given[name] {
			members[i].name, given[name], changed = name, true, true
		}
		members[i].value = s.Properties[members[i].name].fit(m.value)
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

// meantName finds the property that an unknown name stands for. An open schema
// accepts unknown names, so there a name is changed only to supply a required one.
func (s *schema) meantName(name string) (string, bool) {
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
