package view

import (
	"fmt"
	"strings"

	"agent/internal/media"
	"agent/internal/transcript"
)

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
		heading = "Delivery " + e.DeliveryID + " to " + address(e)
	case transcript.HeadingEntry, transcript.NoticeEntry:
		heading, text = e.Text, ""
	case transcript.ErrorEntry:
		heading = "Error"
	case transcript.SummaryEntry:
		heading = "Summary of the earlier conversation (--all shows that)"
	}
	if e.Source == transcript.FromEditor {
		heading += " (" + Origin(e.Source) + ")"
	} else if e.Source != "" && e.Source != transcript.FromTerminal {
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
		lines = append(lines, "delivered "+e.DeliveryID+" to "+address(e))
		for _, file := range e.Files {
			lines = append(lines, "  "+File(file))
		}
	case card.State == transcript.CallRunning && card.Kind == transcript.QuestionCard:
		if card.Answer != "" && e.Source != transcript.FromTerminal {
			lines = append(lines, fmt.Sprintf("answered from a %s: %.400s", e.Source, card.Answer))
		}
	case card.State == transcript.CallRunning:
		lines = append(lines, fmt.Sprintf("→ %s %.200s", card.Tool, card.Subject))
	case e.Kind == transcript.ToolEntry && card.State == transcript.CallDenied: // The reason may have several lines.
		lines = append(lines, fmt.Sprintf("✗ %s %.80s: %.400s", card.Tool, card.Subject, strings.Join(strings.Fields(card.Output), " ")))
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
