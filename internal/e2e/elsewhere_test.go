//go:build unix

package e2e

import (
	"testing"

	model "agent/internal/model/modeltest"
)

func TestABrowsersRunIsApprovedInTheTUIUnderItsSessionsName(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("shell", args{"command": "env echo elsewhere"}).Says("It ran."))
	idle := w.Run("send", "--deliver", "--json", "Release notes").Result().SessionID
	term := w.StartTUI("--companion")

	equal(t, "the status", newAPI(t, term.Link()).Status("POST", "/api/sessions/"+idle+"/messages", `{"text":"run it"}`), 200)
	term.Approval("In “Release notes”: ", "$ env echo elsewhere").Allow().Lacks("echo elsewhere")
	waitForText(t, func() string { return w.Run("sessions", "show", idle).Stdout.String() }, "Tool shell (ok)", "It ran.")
}

func TestABrowsersQuestionIsAnsweredInTheTUIUnderItsSessionsName(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("ask_user", args{"format": "text", "question": "Which version?"}).Says("Noted."))
	idle := w.Run("send", "--deliver", "--json", "Release notes").Result().SessionID
	term := w.StartTUI("--companion")

	equal(t, "the status", newAPI(t, term.Link()).Status("POST", "/api/sessions/"+idle+"/messages", `{"text":"ask"}`), 200)
	term.Sees("In “Release notes”: Which version?", "Enter to answer").Submit("v1.2").Lacks("Which version?")
	waitForText(t, func() string { return w.Run("sessions", "show", idle).Stdout.String() }, "v1.2", "Noted.")
}
