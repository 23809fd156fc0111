// Package transcript defines what a session is made of: its events, and the
// one fold from events to the entries that every view displays.
//
// An event with a sequence number is a record: it is in the journal and never
// changes. A Delta, an Output, an Attached or a BacklogDone has none and exists
// only in a stream. The JSON of an event is the same in the journal, in `agent send --json`
// and in the companion's stream, so fields may be added but never renamed.
package transcript

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// version is the "v" of every event.
const version = 1

// Event is one thing that happened in a session.
type Event struct {
	Seq  uint64
	Time time.Time
	// Actor is the ID of the subagent that the event belongs to. It is empty for the main agent.
	Actor string
	Body  Body
}

// Body is the part of an event that depends on its type. Bodies are values,
// so a type switch names Delivery and never *Delivery.
type Body interface {
	// Type is the event's "type" in JSON.
	Type() string
}

// Files returns the media that the event carries.
func (e Event) Files() []File {
	switch body := e.Body.(type) {
	case User:
		return body.Files
	case Queued:
		return body.Files
	case Steer:
		return body.Files
	case ToolResult:
		return body.Files
	case Delivery:
		return body.Files
	case Notice:
		if body.Files != nil {
			return *body.Files
		}
	}
	return nil
}

type envelope struct {
	V     int       `json:"v"`
	Type  string    `json:"type"`
	Seq   uint64    `json:"seq,omitempty"`
	Time  time.Time `json:"time,omitzero"`
	Actor string    `json:"actor,omitempty"`
}

// ActorOf returns the Actor in a record's JSON without decoding the record. It relies on "actor" directly
// following "time".
func ActorOf(record []byte) string {
	_, rest, _ := bytes.Cut(record, []byte(`"time":"`))
	_, rest, _ = bytes.Cut(rest, []byte(`"`))
	rest, named := bytes.CutPrefix(rest, []byte(`,"actor":"`))
	if !named {
		return ""
	}
	actor, _, _ := bytes.Cut(rest, []byte(`"`))
	return string(actor)
}

// MarshalJSON writes the envelope and the body as one flat object.
func (e Event) MarshalJSON() ([]byte, error) {
	head, err := json.Marshal(envelope{version, e.Body.Type(), e.Seq, e.Time, e.Actor})
	if err != nil {
		return nil, err
	}
	body, err := JSON(e.Body)
	if err != nil {
		return nil, err
	}
	if string(body) == "{}" {
		return head, nil
	}
	head[len(head)-1] = ','
	return append(head, body[1:]...), nil
}

// JSON is json.Marshal without the escaping of <, > and &. A model reads the arguments of its earlier calls as raw
// text, and imitates any escapes that it finds there.
func JSON(value any) ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(data.Bytes(), []byte("\n")), err
}

// UnmarshalJSON reads what MarshalJSON writes, and refuses an unknown type.
func (e *Event) UnmarshalJSON(data []byte) error {
	var head envelope
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	decode, known := decoders[head.Type]
	if !known {
		return fmt.Errorf("unknown event type %q", head.Type)
	}
	body, err := decode(data)
	*e = Event{head.Seq, head.Time, head.Actor, body}
	return err
}

var decoders = map[string]func([]byte) (Body, error){
	User{}.Type():         decode[User],
	Queued{}.Type():       decode[Queued],
	Withdrawn{}.Type():    decode[Withdrawn],
	Assistant{}.Type():    decode[Assistant],
	Approval{}.Type():     decode[Approval],
	Decision{}.Type():     decode[Decision],
	Question{}.Type():     decode[Question],
	Answer{}.Type():       decode[Answer],
	Attached{}.Type():     decode[Attached],
	ToolStart{}.Type():    decode[ToolStart],
	ToolResult{}.Type():   decode[ToolResult],
	Delivery{}.Type():     decode[Delivery],
	Compaction{}.Type():   decode[Compaction],
	MediaRefused{}.Type(): decode[MediaRefused],
	Notice{}.Type():       decode[Notice],
	Result{}.Type():       decode[Result],
	Setting{}.Type():      decode[Setting],
	Task{}.Type():         decode[Task],
	Steer{}.Type():        decode[Steer],
	Revoked{}.Type():      decode[Revoked],
	Rewind{}.Type():       decode[Rewind],
	Output{}.Type():       decode[Output],
	Delta{}.Type():        decode[Delta],
	BacklogDone{}.Type():  decode[BacklogDone],
}

func decode[B Body](data []byte) (Body, error) {
	var body B
	err := json.Unmarshal(data, &body)
	return body, err
}

// Delta extends the reply that is being streamed.
type Delta struct {
	// Reset discards the reply so far, before this delta's own text is added.
	Reset     bool   `json:"reset,omitempty"`
	Text      string `json:"text,omitempty"`
	Reasoning string `json:"reasoning,omitempty"`
}

// Output is the end of what a running call has printed so far. It replaces the call's previous Output.
type Output struct {
	Anchor Anchor `json:"anchor"`
	Text   string `json:"text"`
}

// Attached lists the files that go with the terminal's unsent draft.
type Attached struct {
	Files []File `json:"files"`
}

// BacklogDone tells a reader that it has caught up: what follows is live.
type BacklogDone struct{}

func (Delta) Type() string       { return "delta" }
func (Output) Type() string      { return "tool_output" }
func (Attached) Type() string    { return "attached" }
func (BacklogDone) Type() string { return "backlog_done" }

// NewID returns a random identifier that is safe in a file name and a URL.
func NewID() string {
	return strings.ToLower(rand.Text()[:12])
}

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
