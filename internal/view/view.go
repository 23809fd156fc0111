// Package view decides what a person sees of a session. The terminal, the page, the
// exports and the plain-text commands take their words and their choices from here,
// and add layout, colour and escaping. Each shows the parts of a card that it has room for.
//
// transcript.Fold turns events into entries. For a call, CardOf gives the card: its name,
// its summary, and what to show of its output. A card depends only on the data that the
// tool recorded for people, never on the tool's name. The one exception is released.go,
// which derives that data for the records of older releases.
//
// Texts come from outside, and are not safe to print unless a function says so.
package view

import (
	"slices"
	"strings"

	"agent/internal/transcript"
)

// Fold folds all of a session's events, for printing or exporting it. With all, compactions
// and rewinds are not applied, so the entries that they would hide are kept.
func Fold(events []transcript.Event, all bool) *transcript.Fold {
	fold := &transcript.Fold{Entries: []*transcript.Entry{}, Queue: []transcript.User{}} // JSON needs [], not null.
	for _, e := range events {
		switch body := e.Body.(type) {
		case transcript.Compaction:
			if all {
				continue
			}
		case transcript.Result:
			if e.Seq == 0 { // The run's end could not be stored, and applying it would hide the partial reply.
				continue
			}
		case transcript.Rewind:
			if all {
				e.Body = transcript.Notice{Text: body.Notice()}
			}
		}
		fold.Apply(e)
	}
	return fold
}

// StateWord names the state of a call, in lower case.
func StateWord(state transcript.State) string {
	switch state {
	case transcript.CallOK:
		return "done"
	case transcript.CallFailed:
		return "failed"
	}
	return string(state)
}

// Origin says where a message or an answer came from. It is empty for the terminal.
func Origin(source transcript.Source) string {
	switch source {
	case transcript.FromScript:
		return "from a script"
	case transcript.FromBrowser:
		return "from the browser"
	case transcript.FromEditor:
		return "from the editor"
	case transcript.FromCallback:
		return "from the site"
	case transcript.FromVisitor:
		return "from the visitor"
	}
	return ""
}

// address names the channel of a delivery, followed by its destination if it has one.
func address(e *transcript.Entry) string {
	return strings.TrimSpace(e.Channel + " " + e.Destination)
}

// Sender is the printable byline of a user's message or a delivery, on the page and in an export.
func Sender(e *transcript.Entry) string {
	from := "You"
	switch {
	case e.Source == transcript.FromScript:
		from = "From a script"
	case e.Kind == transcript.DeliveryEntry:
		from = "From the agent"
	case e.Source == transcript.FromTerminal:
		from = "You, in the terminal"
	case e.Source == transcript.FromEditor:
		from = "You, in the editor"
	case e.Source == transcript.FromVisitor:
		from = "Visitor"
	case e.Source == "":
		from = "Prompt" // of a subagent
	}
	if e.Channel != "" && e.Channel != transcript.WebChannel {
		return from + " to " + transcript.Line(address(e))
	}
	return from
}

// Approval returns a request with its texts made printable, so that no control character
// can hide a part of what is being approved.
func Approval(request transcript.Approval) transcript.Approval {
	request.Title, request.Command = transcript.Line(request.Title), transcript.Exact(request.Command)
	request.Diff, request.Text = transcript.Printable(request.Diff), transcript.Printable(request.Text)
	return request
}

// UnsandboxedWarning goes with the approval of a command that asks to leave the sandbox.
const UnsandboxedWarning = "Outside the sandbox it can read, change and reach whatever you can."

// WaitsOnChannel reports whether a run waits for someone on a channel to answer a
// question, and for nothing from the user.
func WaitsOnChannel(fold *transcript.Fold) bool {
	return fold.Running && fold.Approval == nil && fold.Question == nil &&
		slices.ContainsFunc(fold.Entries, func(e *transcript.Entry) bool {
			return e.Card.State == transcript.CallWaiting && CardOf(e).Kind == transcript.QuestionCard
		})
}
