package transcript

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// CardKind selects the layout of a call's card. A kind that a view does not know is shown as PlainCard.
type CardKind string

// The kinds of card.
const (
	PlainCard    CardKind = "plain"    // the output is shown only when the card is opened
	CommandCard  CardKind = "command"  // terminal output, whose end is shown even after a failure
	LogCard      CardKind = "log"      // terminal output, whose end is shown unless the call failed
	ProseCard    CardKind = "prose"    // paragraphs, which have to wrap
	ExternalCard CardKind = "external" // the answer of another program, such as an MCP server or a browser, whose start and files are shown
	TodoCard     CardKind = "todo"     // the checklist in Details.Todos
	QuestionCard CardKind = "question" // a question and its answer
)

// Display says how a call is shown to people. The tool supplies it, and it is recorded
// with the call. It is zero in the records of older releases, and for an unknown tool.
type Display struct {
	Kind CardKind `json:"kind"`
	// Label replaces the tool's name, and Server names the MCP server that has the tool.
	Label  string `json:"label,omitempty"`
	Server string `json:"server,omitempty"`
	// Subject is set only if the default of Call.Subject does not suit the tool.
	Subject string `json:"subject,omitempty"`
}

// Details is the data for people in a result. It does not repeat what is recorded
// elsewhere: the command is in the call, and the output, diff and files are in the ToolResult.
type Details struct {
	// Count is how much the call read or found.
	Count Count `json:"count,omitzero"`
	// ExitCode is set if a command ran and exited.
	ExitCode *int   `json:"exit_code,omitempty"`
	Todos    []Todo `json:"todos,omitempty"`
	// Sandbox says where a command ran. It is empty for one that ran unconfined because a rule or the user allowed it.
	Sandbox Confinement `json:"sandbox,omitempty"`
	// EndsWithCount is set if the last line of the text states the count, and is not a finding itself.
	EndsWithCount bool `json:"ends_with_count,omitempty"`
	// FileNotes numbers the lines of the text, from 0, that only announce a file to the model.
	FileNotes []int `json:"file_notes,omitempty"`
}

// Confinement says how the sandbox limited a command.
type Confinement string

// The values of Confinement.
const (
	Sandboxed       Confinement = "workspace" // it could change the workspace
	ReadOnlySandbox Confinement = "read_only"
	Unsandboxed     Confinement = "none" // the model asked to leave the sandbox, and that was approved
)

// Count is a number of things, such as 3 matches.
type Count struct {
	N int `json:"n"`
	// Unit is a singular noun, such as "line", "match", "file" or ByteUnit.
	Unit string `json:"unit"`
}

// ByteUnit is the Unit of a Count that is shown as a size.
const ByteUnit = "byte"

// TodoStatus is how far an item of the model's plan has come.
type TodoStatus string

// The statuses of a Todo.
const (
	TodoPending    TodoStatus = "pending"
	TodoInProgress TodoStatus = "in_progress"
	TodoCompleted  TodoStatus = "completed"
)

// Todo is one item of the model's plan. Its Text is not yet safe to print.
type Todo struct {
	Text   string     `json:"text"`
	Status TodoStatus `json:"status"`
}

// String is the item as one checkbox line.
func (t Todo) String() string {
	box := "[ ] "
	switch t.Status {
	case TodoInProgress:
		box = "[>] "
	case TodoCompleted:
		box = "[x] "
	}
	return box + strings.TrimSpace(Line(t.Text))
}

// Subject returns what the call is about. That is Display.Subject if the tool has set it, all
// arguments for an ExternalCard, and otherwise the arguments that have one of the usual names.
func (c Call) Subject() string {
	if c.Display.Subject != "" {
		return c.Display.Subject
	}
	var args map[string]json.RawMessage
	if json.Unmarshal(c.Arguments, &args) != nil {
		return ""
	}
	if c.Display.Kind == ExternalCard {
		return compactArguments(args)
	}
	var parts []string
	for _, key := range []string{"command", "question", "pattern", "path", "channel", "url", "name"} {
		var value string
		if json.Unmarshal(args[key], &value) == nil && value != "" {
			parts = append(parts, value)
		}
	}
	return strings.Join(parts, " in ")
}

// compactArguments formats each argument as KEY=VALUE. The shortest come first, so that a long one does not push
// the others out of a card's heading.
func compactArguments(args map[string]json.RawMessage) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(args)) {
		var value bytes.Buffer
		if text := ""; args[key][0] == '"' && json.Unmarshal(args[key], &text) == nil {
			fmt.Fprintf(&value, "%q", text)
		} else {
			_ = json.Compact(&value, args[key]) // it has been parsed once
		}
		parts = append(parts, key+"="+Shorten(value.String()))
	}
	slices.SortStableFunc(parts, func(a, b string) int { return len(a) - len(b) })
	return strings.Join(parts, " ")
}

// Shorten keeps the first 200 characters of a text that is to be a part of a subject.
func Shorten(text string) string {
	if head := fmt.Sprintf("%.200s", text); len(head) < len(text) {
		return head + "…"
	}
	return text
}
