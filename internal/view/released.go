package view

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"agent/internal/transcript"
)

// This file reads calls that were recorded without a Display: those of releases before
// tools supplied one, and those of a tool that the session did not have. It is the only
// code that derives a card from a tool's name and the text for the model. It describes
// records that no longer change, so a new tool or a reworded result needs nothing here.

var releasedKinds = map[string]transcript.CardKind{
	"shell": transcript.CommandCard, "job": transcript.LogCard, "todo": transcript.TodoCard,
	"fetch": transcript.ProseCard, "skill": transcript.ProseCard, "ask_user": transcript.QuestionCard,
}

// Upgraded returns entries with each card's subject as it is shown, for printing them as JSON.
func Upgraded(entries []*transcript.Entry) []*transcript.Entry {
	upgraded := slices.Clone(entries)
	for i, e := range entries {
		if e.Kind == transcript.ToolEntry && e.Display.Kind == "" {
			upgraded[i] = upgrade(e)
		}
	}
	return upgraded
}

// upgrade returns a copy of e with the Display, the Details and the subject that its tool would supply today.
func upgrade(released *transcript.Entry) *transcript.Entry {
	e := *released
	e.Display.Kind = cmp.Or(releasedKinds[e.Card.Tool], transcript.PlainCard)
	if name, external := strings.CutPrefix(e.Card.Tool, "mcp__"); external {
		e.Display = transcript.Display{Kind: transcript.ExternalCard, Label: name}
		if server, label, found := strings.Cut(name, "__"); found {
			e.Display.Server, e.Display.Label = server, label
		}
	}
	if e.Arguments != nil {
		e.Card.Subject = releasedSubject(&e)
	}
	if e.Card.State == transcript.CallOK {
		e.Details = releasedDetails(&e)
	}
	return &e
}

func releasedSubject(e *transcript.Entry) string {
	var args struct {
		ID, Name, Profile, Prompt string
		Stop                      bool
	}
	switch {
	case e.Display.Kind == transcript.ExternalCard:
		return transcript.Call{Arguments: e.Arguments, Display: e.Display}.Subject()
	case e.Card.Tool != "task" && e.Card.Tool != "job":
		return e.Card.Subject
	}
	_ = json.Unmarshal(e.Arguments, &args) // An argument of the wrong type is left out.
	switch {
	case e.Card.Tool == "task":
		return cmp.Or(args.Name, args.Profile, transcript.Shorten(transcript.Line(args.Prompt)))
	case args.Stop:
		return "stop " + args.ID
	}
	return cmp.Or(args.ID, "list")
}

func releasedDetails(e *transcript.Entry) (d transcript.Details) {
	output := strings.TrimRight(e.Card.Output, "\r\n")
	lastLine := output[strings.LastIndexByte(output, '\n')+1:]
	switch e.Card.Tool {
	case "read":
		d.Count = countFindings(output, "line", "(empty file)")
		d.EndsWithCount = strings.HasPrefix(lastLine, "[The file has ")
	case "glob":
		d.Count = countFindings(output, "file", "No files match.")
	case "grep":
		d.Count, d.EndsWithCount = statedCount(lastLine)
		if !d.EndsWithCount {
			d.Count = countFindings(output, "match", "No matches.")
		}
	case "fetch":
		d.Count = transcript.Count{N: len(output), Unit: transcript.ByteUnit}
	case "todo":
		d.Todos = parseTodos(output)
	}
	if e.Display.Kind == transcript.ExternalCard && len(e.Files) > 0 {
		for i, line := range strings.Split(output, "\n") {
			if strings.HasPrefix(line, "[Attached: ") {
				d.FileNotes = append(d.FileNotes, i)
			}
		}
	}
	return d
}

// countFindings counts the lines of output, except for remarks in brackets and the line that starts with none.
func countFindings(output, unit, none string) transcript.Count {
	count := transcript.Count{Unit: unit}
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		remark := strings.HasPrefix(line, "[") && strings.HasSuffix(line, ".]")
		if line != "" && !remark && !strings.HasPrefix(line, none) {
			count.N++
		}
	}
	return count
}

// statedCount reads a closing line of grep, such as "[Found 1,000 files. There are more lines.]".
func statedCount(line string) (transcript.Count, bool) {
	rest, found := strings.CutPrefix(line, "[Found ")
	number, noun, _ := strings.Cut(rest, " ")
	n, err := strconv.Atoi(strings.ReplaceAll(number, ",", ""))
	count := transcript.Count{N: n, Unit: "match"}
	if strings.HasPrefix(noun, "file") {
		count.Unit = "file"
	}
	return count, found && err == nil && strings.HasSuffix(line, "]")
}

func parseTodos(output string) (items []transcript.Todo) {
	boxes := map[string]transcript.TodoStatus{
		"[ ] ": transcript.TodoPending, "[>] ": transcript.TodoInProgress, "[x] ": transcript.TodoCompleted,
	}
	for line := range strings.Lines(output) {
		if status, isItem := boxes[line[:min(len(line), 4)]]; isItem {
			items = append(items, transcript.Todo{Text: line[4:], Status: status})
		}
	}
	return items
}
