// Package rawjson reads JSON whose shape is not known in advance, such as a schema or a tool's arguments. It
// keeps what json.Unmarshal would lose: the order of an object's members, and the digits of a long number.
package rawjson

import (
	"bytes"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
)

// Member is one name and value of an object.
type Member struct {
	Name  string
	Value json.RawMessage
}

// Members lists the members of an object, in order. The JSON must be valid. Any other kind of value has none.
func Members(object json.RawMessage) (members []Member) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if first, _ := decoder.Token(); first != json.Delim('{') {
		return nil
	}
	for decoder.More() {
		name, _ := decoder.Token()
		m := Member{Name: name.(string)}
		_ = decoder.Decode(&m.Value)
		members = append(members, m)
	}
	return members
}

// DecodeExactly decodes numbers as json.Number, which keeps their digits. It reports whether data is exactly
// one JSON value of the right type.
func DecodeExactly(data []byte, into any) bool {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into) == nil && len(bytes.TrimSpace(data[decoder.InputOffset():])) == 0
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// Find returns the part of a decoded value that a local reference such as "#/$defs/Input" names, or nil.
func Find(value any, ref string) any {
	pointer, err := url.PathUnescape(ref)
	keys := strings.Split(pointer, "/")
	if err != nil || keys[0] != "#" {
		return nil
	}
	for _, key := range keys[1:] {
		members, _ := value.(map[string]any)
		items, _ := value.([]any)
		value = members[pointerEscapes.Replace(key)]
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(items) {
			value = items[i]
		}
	}
	return value
}
