//go:build unix

package e2e

import (
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"agent/internal/model/modeltest"
	"agent/internal/transcript"
)

const questionHasFocus = "F6 to your draft"

var eachFormatInTurn = modeltest.
	Calls("ask_user", args{"format": "text", "question": "What is it called?"}).
	Calls("ask_user", args{"format": "confirm", "question": "Is it public?"}).
	Calls("ask_user", args{"format": "select", "question": "Which licence?", "options": []string{"MIT", "Apache", "GPL"}}).
	Calls("ask_user", args{"format": "form", "question": "How does it run?", "schema": json.RawMessage(
		`{"type":"object","required":["port"],"properties":{"port":{"type":"integer","title":"Port"},"tls":{"type":"boolean","default":true}}}`)}).
	Calls("ask_user", args{"format": "external", "question": "Sign the terms", "url": "https://example.test/terms"}).
	Says("All set.")

var callbackInLink = regexp.MustCompile(`callback_url=(http%3A%2F%2F127\.0\.0\.1%3A\d+%2Fcallback%2F[\w-]+%2F[A-Z2-7]{26})`)

// CallsBack plays the site behind the link on the screen, which may take several rows.
func (term *terminal) CallsBack(query string) *terminal {
	term.t.Helper()
	var match []string
	eventually(term.t, func() string {
		screen := term.Screen()
		if match = callbackInLink.FindStringSubmatch(strings.ReplaceAll(screen, "\n", "")); match == nil {
			return "no link in:\n" + screen
		}
		return ""
	})
	callback, err := url.QueryUnescape(match[1])
	check(term.t, err)
	response, err := http.Get(callback + "?" + query)
	check(term.t, err)
	defer response.Body.Close()
	equal(term.t, "the callback's status", response.StatusCode, http.StatusOK)
	return term
}

func (w *world) HasAnsweredEachFormat() {
	w.t.Helper()
	id := w.Sessions()[0]
	var answers []string
	for _, answer := range only[transcript.Answer](w.Journal(id)) {
		answers = append(answers, string(answer.Answer))
	}
	equal(w.t, "the answers", strings.Join(answers, " "), `"Ada Tools" true "Apache" {"port":8080,"tls":true} {"signed":"yes"}`)
	w.Run("sessions", "show", id).Prints("What is it called?\n  Answer: Ada Tools", "Answer: Yes", "(from a callback)")
}

func TestTheTUIAnswersEachFormat(t *testing.T) {
	t.Parallel()
	w := newWorld(t, eachFormatInTurn)
	term := w.StartTUI().Submit("set it up")
	term.Sees("┃ What is it called?", questionHasFocus, "Waiting for your answer").Submit("Ada Tools")
	term.Sees("┃ Is it public?", questionHasFocus).Press("Left").Sees("[ Yes ]").Press("Enter")
	term.Sees("▸ MIT").Press("Down").Sees("▸ Apache").Press("Enter")
	term.Sees("▸ Port*").Type("8080x").Press("Tab", "Tab", "Enter")
	term.Sees("✗ Port: ", "▸ Port*").Press("BSpace", "BTab", "Enter")
	term.Sees("[ Open the link ]").Press("Enter").CallsBack("signed=yes")
	term.Sees("answered from the site", "All set.").Quit()
	w.HasAnsweredEachFormat()
}

func TestSendAsksEachFormatByLines(t *testing.T) {
	t.Parallel()
	w := newWorld(t, eachFormatInTurn)
	term := w.InTerminal("send", "set it up")
	term.Sees("? What is it called?", "Answer:").Submit("Ada Tools")
	term.Sees("Answer (y/n):").Submit("maybe").Sees("✗ type y or n").Submit("y")
	term.Sees("2) Apache", "Answer (1-3):").Submit("2")
	term.Sees("Port (a number):").Submit("8080x").Sees("[Yes]:").Press("Enter")
	term.Sees("✗ Port: ", "[8080x]:").Submit("8080").Press("Enter")
	term.Sees("https://example.test/terms", "Press Enter to open").Press("Enter").CallsBack("signed=yes")
	term.Sees("answered from a callback", "All set.", "[exit 0]")
	w.HasAnsweredEachFormat()
}

func TestALateAnswerToSendApprovesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.
		Calls("ask_user", args{"format": "confirm", "question": "Quick?", "timeout_seconds": 5}).
		Calls("shell", args{"command": "echo hi"}).Says("Stopped."))
	term := w.InTerminal("send", "go").Sees("Answer (y/n):").Type("y")
	term.Sees("timed out", "Press Enter to go on").Press("Enter")
	term.Sees("Allow?").Press("Enter").Sees("Stopped.")
	equal(t, "the decision", only[transcript.Decision](w.Journal(w.Sessions()[0]))[0].Choice, transcript.Deny)
}

func TestSendStopsAskingWhenInterrupted(t *testing.T) {
	t.Parallel()
	why := args{"format": "text", "question": "Why?"}
	w := newWorld(t, modeltest.Calls("ask_user", why).Calls("ask_user", why))
	w.InTerminal("send", "go").Sees("Answer:").Signal(syscall.SIGINT).Sees("[exit 130]")
	w.InTerminal("send", "go").Sees("Answer:").Press("C-d").Sees("[exit 130]")
}

func TestSendSaysWhereAQuestionWaitsWhenItCannotAsk(t *testing.T) {
	t.Parallel()
	confirm := args{"format": "confirm", "question": "Ship it?"}
	w := newWorld(t, modeltest.Calls("ask_user", confirm))
	w.InTerminal("send", "--json", "go").Sees("waiting for an answer in the browser: agent companion --session")

	w = newWorld(t, modeltest.Says("Hello.").Calls("ask_user", confirm).Says("Shipped."))
	term := w.StartTUI("hello").Sees("Hello.")
	sender := w.Start("send", "-c", "go").Prints("waiting for an answer where the session is open")
	term.Sees("Ship it?", questionHasFocus).Press("Left", "Enter")
	sender.Exits(0).Prints("Shipped.")
}
