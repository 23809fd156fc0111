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
	// Server names the MCP server that asks, during the call at Anchor. Question names it too. Such a question
	// can also be answered with Decline or Cancel. If it is external it has no Callback, and the answer true says
	// that the user has been there.
	Server string `json:"server,omitempty"`
}

// The strings with which the user refuses an MCP server's question. Decline is a no, and Cancel is no decision.
const (
	Decline = "decline"
	Cancel  = "cancel"
)

// FromNobody is the Source of the Answer that closes an MCP server's question which the user has not answered.
const FromNobody Source = "nobody"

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

// Refusal returns Decline or Cancel if the answer refuses an MCP server's question, and otherwise "".
func (a Answer) Refusal() string {
	var value any
	_ = json.Unmarshal(a.Answer, &value) // What is not JSON is no refusal.
	switch value {
	case Decline, false:
		return Decline
	case Cancel:
		return Cancel
	}
	return ""
}

// noticeFor tells the user what became of a question that an MCP server asked.
func (a Answer) noticeFor(server string) string {
	switch {
	case a.Source == FromNobody:
		return "The question from the MCP server " + server + " is no longer open."
	case string(a.Answer) == "true":
		return "Accepted the request from the MCP server " + server + "."
	case a.Refusal() == Decline:
		return "Declined the question from the MCP server " + server + "."
	case a.Refusal() == Cancel:
		return "Cancelled the question from the MCP server " + server + "."
	}
	return "Answered the MCP server " + server + ": " + strings.ReplaceAll(a.Readable(), "\n", " · ")
}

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
