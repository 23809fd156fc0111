// Package view decides what a person sees of a session. The terminal, the page, the
// exports and the plain-text commands take their words and their choices from here,
// and add only layout, colour and escaping.
//
// transcript.Fold turns events into entries. For a call, CardOf gives the card: its name,
// its summary, and what to show of its output. A card depends only on the data that the
// tool recorded for people, never on the tool's name. The one exception is released.go,
// which derives that data for the records of older releases.
//
// Texts come from outside, and are not safe to print unless a function says so.
package view

import (
	"fmt"
	"slices"
	"strings"

	"agent/internal/media"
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
	case transcript.FromCallback:
		return "from the site"
	case transcript.FromVisitor:
		return "from the visitor"
	}
	return ""
}

// Address names the channel of a delivery, followed by its destination if it has one.
func Address(e *transcript.Entry) string {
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
	case e.Source == transcript.FromVisitor:
		from = "Visitor"
	case e.Source == "":
		from = "Prompt" // of a subagent
	}
	if e.Channel != "" && e.Channel != transcript.WebChannel {
		return from + " to " + transcript.Line(Address(e))
	}
	return from
}

// Plain returns the heading and the text of an entry in a transcript of plain text.
func Plain(e *transcript.Entry) (heading, text string) {
	text = e.Text
	switch e.Kind {
	case transcript.UserEntry:
		switch e.Source {
		case "":
			heading = "Prompt" // of a subagent
		case transcript.FromVisitor:
			heading = "Message"
		default:
			heading = "You"
		}
	case transcript.AssistantEntry:
		heading = "Agent"
	case transcript.ToolEntry:
		heading, text = plainCard(CardOf(e))
	case transcript.DeliveryEntry:
		heading = "Delivery " + e.DeliveryID + " to " + Address(e)
	case transcript.HeadingEntry, transcript.NoticeEntry:
		heading, text = e.Text, ""
	case transcript.ErrorEntry:
		heading = "Error"
	case transcript.SummaryEntry:
		heading = "Summary of the earlier conversation (--all shows that)"
	}
	if e.Source != "" && e.Source != transcript.FromTerminal {
		heading += " (from a " + string(e.Source) + ")"
	}
	if e.Interrupted {
		heading += " (interrupted)"
	}
	return heading, text
}

func plainCard(card Card) (heading, text string) {
	text = card.Subject
	if card.Progress != "" {
		text += "\n" + card.Progress
	}
	if card.Answer != "" {
		text += "\nAnswer: " + card.Answer
	} else if card.State != transcript.CallOK || card.Kind == transcript.TodoCard {
		text += "\n" + card.Output
	}
	return fmt.Sprintf("Tool %s (%s)", card.Tool, card.State), text
}

// Progress returns the lines that report a new or changed entry while a run is followed
// in plain text. Most changes have none.
func Progress(e *transcript.Entry) (lines []string) {
	switch card := CardOf(e); {
	case e.Kind == transcript.NoticeEntry:
		lines = append(lines, e.Text)
	case e.Kind == transcript.DeliveryEntry:
		lines = append(lines, "delivered "+e.DeliveryID+" to "+Address(e))
		for _, file := range e.Files {
			lines = append(lines, "  "+File(file))
		}
	case card.State == transcript.CallRunning && card.Kind == transcript.QuestionCard:
		if card.Answer != "" && e.Source != transcript.FromTerminal {
			lines = append(lines, fmt.Sprintf("answered from a %s: %.400s", e.Source, card.Answer))
		}
	case card.State == transcript.CallRunning:
		lines = append(lines, fmt.Sprintf("→ %s %.200s", card.Tool, card.Subject))
	case e.Kind == transcript.ToolEntry && card.State != transcript.CallWaiting && card.State != transcript.CallOK:
		lastLine := card.Output[strings.LastIndexByte(card.Output, '\n')+1:]
		lines = append(lines, fmt.Sprintf("✗ %s %.80s: %.400s", card.Tool, card.Subject, lastLine))
	}
	return lines
}

// File describes a file on one line: its printable name, its type and its size.
func File(file transcript.File) string {
	return fmt.Sprintf("%s (%s, %s)", transcript.Line(file.Name), file.MediaType, media.Size(file.Size))
}

// Approval returns a request with its texts made printable, so that no control character
// can hide a part of what is being approved.
func Approval(request transcript.Approval) transcript.Approval {
	request.Title, request.Command = transcript.Line(request.Title), transcript.Exact(request.Command)
	request.Diff, request.Text = transcript.Printable(request.Diff), transcript.Printable(request.Text)
	return request
}

// WaitsOnChannel reports whether a run waits for someone on a channel to answer a
// question, and for nothing from the user.
func WaitsOnChannel(fold *transcript.Fold) bool {
	return fold.Running && fold.Approval == nil && fold.Question == nil &&
		slices.ContainsFunc(fold.Entries, func(e *transcript.Entry) bool {
			return e.Card.State == transcript.CallWaiting && CardOf(e).Kind == transcript.QuestionCard
		})
}
