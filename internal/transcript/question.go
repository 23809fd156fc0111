package transcript

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"
)

// Format is the kind of answer that a Question takes.
type Format string

// The formats, and the JSON of their answers.
const (
	TextFormat    Format = "text"    // a string
	ConfirmFormat Format = "confirm" // true or false
	SelectFormat  Format = "select"  // one of Options
	FormFormat    Format = "form"    // an object that fits Schema
	// ExternalFormat sends the user to URL, and is answered by that site's callback.
	ExternalFormat Format = "external"
)

// Question asks the user something. It stays open until an Answer answers it, or the call has a result.
type Question struct {
	ID       string          `json:"id"`
	Anchor   Anchor          `json:"anchor"`
	Question string          `json:"question"`
	Format   Format          `json:"format"`
	Options  []string        `json:"options,omitempty"`
	Schema   json.RawMessage `json:"schema,omitempty"`
	URL      string          `json:"url,omitempty"`
	// Callback is the URL path that answers an external question, on the listener that serves the person who is
	// asked. It ends in a ticket that works once.
	Callback  string    `json:"callback_path,omitempty"`
	TimeoutAt time.Time `json:"timeout_at,omitzero"`
	// Channel and Recipient are set if the question is for a visitor, and not for the user.
	Channel   string `json:"channel,omitempty"`
	Recipient string `json:"recipient,omitempty"`
}

// FromCallback is the Source of an external question's Answer.
const FromCallback Source = "callback"

// Answer answers the Question that has its ID.
type Answer struct {
	ID     string          `json:"id"`
	Answer json.RawMessage `json:"answer"`
	Source Source          `json:"source"`
}

func (Question) Type() string { return "question" }
func (Answer) Type() string   { return "answer" }

// Readable returns the answer as a person would write it. The answer to a form has one line for each field.
func (a Answer) Readable() string {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(a.Answer))
	decoder.UseNumber()        // A long number keeps every digit.
	_ = decoder.Decode(&value) // An answer is always valid JSON.
	fields, _ := value.(map[string]any)
	if len(fields) == 0 {
		return readable(value)
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		lines = append(lines, name+": "+readable(fields[name]))
	}
	return strings.Join(lines, "\n")
}

func readable(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case bool:
		return map[bool]string{true: "Yes", false: "No"}[value]
	}
	encoded, _ := JSON(value) // The value was decoded from JSON.
	return string(encoded)
}
