package render

import (
	"fmt"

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
	}
	if e.Channel != "" && e.Channel != transcript.WebChannel {
		return from + " to " + transcript.Line(e.Channel)
	}
	return from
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

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
