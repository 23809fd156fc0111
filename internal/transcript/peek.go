package transcript

import (
	"bytes"
	"encoding/json"
)

// RecordStart is how the JSON of every event begins. Its type follows.
const RecordStart = `{"v":1,"type":"`

// TypeOf returns the type in a record's JSON, and whether this version of the
// program knows it. It reads no further than the type, so the rest may be damaged.
func TypeOf(record []byte) (name string, known bool) {
	if rest, found := bytes.CutPrefix(record, []byte(RecordStart)); found {
		written, _, _ := bytes.Cut(rest, []byte(`"`))
		name = string(written)
	} else {
		var head struct{ Type string }
		_ = json.Unmarshal(record, &head) // Anything that is not an event has no type.
		name = head.Type
	}
	return name, decoders[name] != nil
}
