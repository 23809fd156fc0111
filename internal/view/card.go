package view

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize/english"

	"agent/internal/media"
	"agent/internal/transcript"
)

// Card is what a person sees of one call. The embedded Output is the text that the
// model got, and the embedded Diff still names its file.
type Card struct {
	transcript.Card
	Kind transcript.CardKind
	// Hunks is the diff without the lines that name its file.
	Hunks string

	label, server string
	details       transcript.Details
	files         []transcript.File
	answeredFrom  transcript.Source
}

// CardOf returns the card of a ToolEntry. For any other entry, all of the card's texts are empty.
func CardOf(e *transcript.Entry) Card {
	if e.Display.Kind == "" {
		e = upgrade(e)
	}
	return Card{
		Card: e.Card, Kind: e.Display.Kind, Hunks: Hunks(e.Card.Diff),
		label: cmp.Or(e.Display.Label, e.Card.Tool), server: e.Display.Server,
		details: e.Details, files: e.Files, answeredFrom: e.Source,
	}
}

// Name returns the tool's name for people. That of an MCP tool follows its server's name and separator.
func (c Card) Name(separator string) string {
	if c.server == "" {
		return c.label
	}
	return c.server + separator + c.label
}

// Topic returns the subject or, for an external call without arguments, the first line of its answer.
func (c Card) Topic() string {
	if c.Subject != "" || c.Kind != transcript.ExternalCard || c.State != transcript.CallOK {
		return c.Subject
	}
	first, _, _ := strings.Cut(strings.TrimSpace(c.Output), "\n")
	return first
}

// Text returns the output without its final line breaks. A command's output is as a
// terminal would have left it: without colour codes, and with each progress bar in its last state.
func (c Card) Text() string {
	if c.Kind == transcript.CommandCard || c.Kind == transcript.LogCard {
		return withoutTerminalCodes(c.Output)
	}
	return strings.TrimRight(c.Output, "\r\n")
}

// Lines counts the lines of the output, except for a closing line that states the count.
func (c Card) Lines() int {
	lines := strings.Count(strings.TrimRight(c.Output, "\r\n"), "\n") + 1
	if c.details.EndsWithCount {
		lines--
	}
	return lines
}

// InProgress reports whether the call has no result yet.
func (c Card) InProgress() bool {
	return c.State == transcript.CallPending || c.State == transcript.CallWaiting || c.State == transcript.CallRunning
}

// IsError reports whether the output is an error message, and not what a command printed.
func (c Card) IsError() bool {
	return c.State == transcript.CallFailed && c.Kind != transcript.CommandCard
}

// IsProse reports whether the output has paragraphs, which have to wrap.
func (c Card) IsProse() bool {
	return c.Kind == transcript.ProseCard || c.Kind == transcript.ExternalCard
}

// HasMedia reports whether the result has files that are meant to be viewed in the browser.
func (c Card) HasMedia() bool { return c.Kind == transcript.ExternalCard && len(c.files) > 0 }

// Todos returns the items of a checklist, each on one line. It returns nil for any other card.
func (c Card) Todos() (items []transcript.Todo) {
	for _, item := range c.details.Todos {
		items = append(items, transcript.Todo{Text: strings.TrimSpace(transcript.Line(item.Text)), Status: item.Status})
	}
	return items
}

// TodoTally says how much of a checklist is done, or nothing if the card has no items.
func (c Card) TodoTally() string {
	if len(c.details.Todos) == 0 {
		return ""
	}
	done := 0
	for _, item := range c.details.Todos {
		if item.Status == transcript.TodoCompleted {
			done++
		}
	}
	return fmt.Sprintf("%d of %d done", done, len(c.details.Todos))
}

// Summary is the outcome of a call in a few words. It may be empty.
type Summary struct {
	Text string
	// Warning is set if Text says why the call did not run to its end.
	Warning bool
	// Changes is set if the summary is the count of changed lines, which Changes(card.Hunks) gives.
	Changes bool
}

var confinementWords = map[transcript.Confinement]string{
	transcript.Sandboxed: "sandboxed", transcript.ReadOnlySandbox: "read-only sandbox", transcript.Unsandboxed: "outside the sandbox",
}

// Summary returns what follows the subject in the heading of the card.
func (c Card) Summary() Summary {
	switch count := c.details.Count; {
	case c.Answer != "" && c.answeredFrom != transcript.FromTerminal:
		return Summary{Text: "answered " + Origin(c.answeredFrom)}
	case c.State == transcript.CallDenied:
		return Summary{Text: cmp.Or(c.Text(), StateWord(c.State)), Warning: true}
	case c.State == transcript.CallBlocked, c.State == transcript.CallInterrupted:
		return Summary{Text: StateWord(c.State), Warning: true}
	case c.details.Sandbox != "":
		return Summary{Text: confinementWords[c.details.Sandbox]}
	case c.HasMedia() && count.N > 0:
		return Summary{Text: english.Plural(count.N, count.Unit, "")}
	case c.State != transcript.CallOK, c.HasMedia():
		return Summary{}
	case c.Diff != "":
		return Summary{Changes: true}
	case len(c.files) > 0:
		return Summary{Text: c.files[0].MediaType}
	case c.Task != "":
		return Summary{Text: c.Progress}
	case count.Unit == transcript.ByteUnit:
		return Summary{Text: media.Size(int64(count.N))}
	case count.Unit != "":
		return Summary{Text: english.Plural(count.N, count.Unit, "")}
	}
	return Summary{Text: c.TodoTally()}
}

// Body says what is shown below the heading of a card.
type Body int

// The bodies of a card. Card.Body returns each together with the text that is named here.
const (
	NoBody        Body = iota
	ChecklistBody      // Todos, followed by the text: any remarks of the tool
	ProgressBody       // how far a subagent has come
	FullBody           // the whole subject, the diff, the output (the text) and the files
	AnswerBody         // the start of the answer to a question
	DiffBody           // the first changed lines of the hunks
	MediaBody          // the start of the output, which may be empty, followed by the files
	TailBody           // the end of the output
	HeadBody           // the start of the output
)

// Body returns what the card shows while it is open or closed, and the text for that.
func (c Card) Body(open bool) (Body, string) {
	text, ok := c.Text(), c.State == transcript.CallOK
	switch {
	case c.Kind == transcript.TodoCard && ok:
		return ChecklistBody, withoutLines(text, func(line int) bool { return line < len(c.details.Todos) })
	case c.Task != "" && c.State == transcript.CallRunning:
		return ProgressBody, c.Progress
	case open:
		return FullBody, text
	case c.Answer != "":
		return AnswerBody, c.Answer
	case c.Hunks != "":
		return DiffBody, c.Hunks
	case c.HasMedia():
		return MediaBody, withoutLines(text, func(line int) bool { return slices.Contains(c.details.FileNotes, line) })
	case text == "" || c.State == transcript.CallDenied:
		return NoBody, ""
	case c.Kind == transcript.CommandCard, c.Kind == transcript.LogCard && ok:
		return TailBody, text
	case !ok, c.Kind == transcript.ExternalCard:
		return HeadBody, text
	}
	return NoBody, ""
}

// Response returns how a question has been answered, or that it has not, and the answer
// or the reason for having none.
func (c Card) Response() (heading, text string) {
	switch source := c.answeredFrom; {
	case source == transcript.FromTerminal, source == transcript.FromBrowser, source == transcript.FromEditor:
		return "Answered in the " + string(source), c.Answer
	case source == transcript.FromScript, source == transcript.FromCallback:
		return "Answered by a " + string(source), c.Answer
	case source == transcript.FromVisitor:
		return "Answered by the visitor", c.Answer
	case source != "" || c.Answer != "":
		return "Answered", c.Answer
	case c.InProgress():
		return "Waiting for an answer", strings.TrimSpace(c.Output)
	}
	return "Not answered", strings.TrimSpace(c.Output)
}

// Hunks returns a unified diff without the two lines that name its file.
func Hunks(diff string) string {
	if lines := strings.SplitN(diff, "\n", 3); len(lines) == 3 &&
		strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ") {
		return lines[2]
	}
	return diff
}

// Changes counts the lines that hunks add and remove. The first line is a hunk's header.
func Changes(hunks string) (added, removed int) {
	return strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-")
}

// terminalCodes matches the sequences that set a colour, move the cursor or erase.
var terminalCodes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(?:\[[0-9;:?]*[ABCDEFGHJKhlm]|\(B)`)
})

// withoutTerminalCodes removes terminalCodes, and of each line all that a carriage return has overwritten.
func withoutTerminalCodes(output string) string {
	if !strings.ContainsAny(output, "\r\x1b") {
		return strings.TrimRight(output, "\n")
	}
	output = strings.NewReplacer("\x1b[G", "\r", "\x1b[0G", "\r", "\x1b[1G", "\r").Replace(output)
	lines := strings.Split(terminalCodes().ReplaceAllString(output, ""), "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}

// withoutLines removes the lines of text for whose number, counted from 0, drop returns true.
func withoutLines(text string, drop func(line int) bool) string {
	var kept []string
	for i, line := range strings.Split(text, "\n") {
		if !drop(i) {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "\n")
}
