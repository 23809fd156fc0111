package transcript

// CardKind selects the layout of a call's card. A kind that a view does not know is shown as PlainCard.
type CardKind string

// The kinds of card.
const (
	PlainCard    CardKind = "plain"    // the output is shown only when the card is opened
	CommandCard  CardKind = "command"  // terminal output, whose end is shown even after a failure
	LogCard      CardKind = "log"      // terminal output, whose end is shown unless the call failed
	ProseCard    CardKind = "prose"    // paragraphs, which have to wrap
	ExternalCard CardKind = "external" // the answer of another program, whose start and files are shown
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
	// EndsWithCount is set if the last line of the text states the count, and is not a finding itself.
	EndsWithCount bool `json:"ends_with_count,omitempty"`
	// FileNotes numbers the lines of the text, from 0, that only announce a file to the model.
	FileNotes []int `json:"file_notes,omitempty"`
}

// Count is a number of things, such as 3 matches.
type Count struct {
	N int `json:"n"`
	// Unit is a singular noun, such as "line", "match", "file" or ByteUnit.
	Unit string `json:"unit"`
}

// ByteUnit is the Unit of a Count that is shown as a size.
const ByteUnit = "byte"
