//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

var formOfEveryWidget = args{"format": "form", "question": "How does it run?", "timeout_seconds": 3600, "schema": json.RawMessage(`{
	"type": "object", "required": ["port"], "properties": {
		"port": {"type": "integer", "title": "Port", "maximum": 65535},
		"host": {"type": "string", "default": "localhost"},
		"note": {"type": "string", "description": "Anything else"},
		"tls": {"type": "boolean"},
		"workers": {"enum": [1, 2, 4]},
		"logs": {"type": "array", "items": {"enum": ["access", "error"]}},
		"extra": {"type": "object"}}}`)}

func TestThePageAnswersEachFormatOfQuestion(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("callback_url")+"?signed=yes", http.StatusFound)
	}))
	defer site.Close()
	w := newWorld(t, model.
		Calls("ask_user", args{"format": "text", "question": "What is it called?"}).
		Calls("ask_user", args{"format": "confirm", "question": "Is it public?"}).
		Calls("ask_user", args{"format": "select", "question": "Which licence?", "options": []string{"MIT", "<b>Apache</b>"}}).
		Calls("ask_user", formOfEveryWidget).
		Calls("ask_user", args{"format": "external", "question": "Sign the terms", "url": site.URL}).
		Says("All set."))
	term := w.StartTUI("--companion")
	tab := openPage(t, term.Link()).Submit("set it up")

	tab.Sees("What is it called?").Type("a draft").HasDraft("a draft")
	tab.Click("Answer").Sees("must be some text").Click("Your answer").Type("Ada Tools" + kb.Enter)
	tab.Sees("Is it public?").Focused("Message").Click("No")
	term.Sees("Ada Tools")
	tab.Sees("Which licence?").Click("<b>Apache</b>").Click("Answer")

	tab.Sees("Open until").Click("Port").Type("80800"+kb.Enter).Sees("Port: ", "65535")
	tab.Type(kb.Backspace).Click("tls").Type(kb.Tab + "4").Click("error").Click("extra").Type(`{"a":1}`).Click("Answer")

	tab.Sees("Sign the terms", "Open 127.0.0.1").NewTab(tab.Value(`document.querySelector(".asking a").href`)).
		Sees("The agent has your answer").Has(`getComputedStyle(document.querySelector("main")).textAlign`, "center").
		Reload().Sees("Not answered", "did not take this answer")
	term.Sees("All set.")
	tab.Front().Sees("All set.").Counts(".asking", 0).HasDraft("a draft")
	var answers []string
	for _, answer := range only[transcript.Answer](w.Journal(w.Sessions()[0])) {
		answers = append(answers, fmt.Sprintf("%#v", decode[any](t, string(answer.Answer))))
	}
	equal(t, "the answers", strings.NewReplacer("map[string]interface {}", "", "[]interface {}", "").Replace(strings.Join(answers, " ")),
		`"Ada Tools" false "<b>Apache</b>" {"extra":{"a":1}, "host":"localhost", "logs":{"error"}, "port":8080, "tls":true, "workers":4} {"signed":"yes"}`)
}

func TestThePageKeepsAHalfWrittenAnswerUntilAnotherTabAnswers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("ask_user", args{"format": "text", "question": "What is it called?"}).Says("Noted."))
	link := w.Start("companion", "--no-open").Line()
	first := openPage(t, link).Submit("name it").Click("Your answer").Type("Half")
	second := first.NewTab(link).Sees("What is it called?")
	w.Run("send", "--deliver", "Meanwhile")

	first.Front().Sees("Meanwhile").Has(`document.querySelector(".asking textarea").value`, "Half")
	second.Front().Click("Your answer").Type("Whole" + kb.Enter).Sees("Noted.")
	first.Front().Sees("Whole", "Noted.").Counts(".asking", 0)
}

func TestAQuestionInAnotherSessionIsFlaggedAndKeepsItsAnswer(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("ask_user", args{"format": "text", "question": "What is it called?"}))
	tab := w.OpenCompanion().Submit("name it").Click("Your answer").Type("Half")
	tab.Click("New session").Sees("Nothing here yet", "Needs you").Click("name it").Sees("What is it called?")
	tab.Has(`document.querySelector(".asking textarea").value`, "Half")
	tab.NewTab(tab.Value("location.href")).Sees("What is it called?")
}

func TestThePagesApprovalIsNotAnsweredByTyping(t *testing.T) {
	t.Parallel()
	ask := make(chan struct{})
	w := newWorld(t, model.Waits(ask).Calls("shell", args{"command": "echo first"}).
		Calls("shell", args{"command": "echo second"}).Says("Finished.").Answers(parrots))
	tab := w.OpenCompanion().Submit("run them").Type("and")
	close(ask)

	tab.Sees("$ echo first").Type(" then this"+kb.Enter).Sees("Queued", "and then this").HasDraft("")
	tab.Reload().Focused("Deny").Type(" more words").HasDraft(" more words")
	tab.Sees("$ echo first").Click("Allow once").Sees("$ echo second")
	tab.Reload().Sees("$ echo second").PressShift(kb.Tab).Focused("Always").Type(kb.Escape).Sees("Finished.")

	var states []string
	for _, result := range only[transcript.ToolResult](w.Journal(w.Sessions()[0])) {
		states = append(states, string(result.State))
	}
	equal(t, "the calls' ends", strings.Join(states, " "), "ok denied")
}

func TestThePageDeniesWithAMessageAndSavesARule(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("shell", args{"command": "ls -a"}).Calls("shell", args{"command": "ls -l"}).Says("Listed.").
		Calls("shell", args{"command": "ls"}).Says("Again."))
	tab := w.OpenCompanion().Submit("list").Sees("$ ls -a", "shell(ls *)")
	tab.Click("Message with a denial").Type("Use -l" + kb.Enter).Sees("$ ls -l").HasDraft("").Click("Always").Sees("Listed.")
	equal(t, "what the model was told", w.model.Requests()[1].Last().Text, "denied by the user, who says: Use -l")
	w.Run("send", "list").Exits(0).Prints("Again.")
}
