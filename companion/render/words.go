package render

import (
	"strings"

	"agent/internal/transcript"
)

// The page and both exports say the same things in the same words.
const (
	compacted   = "The conversation was compacted"
	interrupted = "This reply was interrupted"
)

var stateWords = map[transcript.State]string{
	transcript.CallPending:     "Pending",
	transcript.CallWaiting:     "Waiting",
	transcript.CallRunning:     "Running",
	transcript.CallOK:          "Done",
	transcript.CallFailed:      "Failed",
	transcript.CallDenied:      "Denied",
	transcript.CallBlocked:     "Blocked",
	transcript.CallInterrupted: "Interrupted",
}

// sender heads a user's message or a delivery.
func sender(e *transcript.Entry) string {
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
		return from + " to " + transcript.Line(strings.TrimSpace(e.Channel+" "+e.Destination))
	}
	return from
}

// toolName gives an MCP tool as its server and its own name.
func toolName(card transcript.Card) string {
	return transcript.Line(transcript.ToolName(card.Tool, within))
}

const within = " › "

// gist stands in for the subject that a job's or an MCP tool's call may lack.
func gist(card transcript.Card) string {
	output := strings.TrimSpace(card.Output)
	switch {
	case card.State != transcript.CallOK:
		return ""
	case card.Tool == "job":
		return strings.Trim(output[lineStart(output, len(output)):], "[]")
	case strings.HasPrefix(card.Tool, transcript.MCPPrefix):
		first, _, _ := strings.Cut(output, "\n")
		return first
	}
	return ""
}

// isProse reports whether a card's output has paragraphs, which have to wrap.
func isProse(card transcript.Card) bool {
	return card.Tool == "fetch" || card.Tool == "skill" || strings.HasPrefix(card.Tool, transcript.MCPPrefix)
}

func isQuestion(card transcript.Card) bool { return card.Tool == "ask_user" }

// answered tells an empty answer from none.
func answered(e *transcript.Entry) bool { return e.Source != "" || e.Card.Answer != "" }

func answerer(source transcript.Source) string {
	switch source {
	case transcript.FromTerminal, transcript.FromBrowser:
		return "Answered in the " + string(source)
	case transcript.FromScript, transcript.FromCallback:
		return "Answered by a " + string(source)
	case transcript.FromVisitor:
		return "Answered by the visitor"
	default:
		return "Answered"
	}
}

func unanswered(state transcript.State) string {
	switch state {
	case transcript.CallPending, transcript.CallWaiting, transcript.CallRunning:
		return "Waiting for an answer"
	default:
		return "Not answered"
	}
}
