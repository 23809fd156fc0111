//go:build unix

package e2e

import (
	"io"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

func startWithOpenStdin(w *world, args ...string) (*process, io.WriteCloser) {
	read, write, err := os.Pipe()
	check(w.t, err)
	defer read.Close()
	w.t.Cleanup(func() { write.Close() })
	command := w.Command(args...)
	command.Stdin = read
	return start(w.t, command), write
}

func TestASilentPipeIsGivenUpUnlessItIsAskedFor(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Answers(obedient))
	patient, stdin := startWithOpenStdin(w, "send", "review", "-")
	impatient, _ := startWithOpenStdin(w, "send", "review")
	impatient.Exits(0).Prints("add `-` to wait", "images: review\n")

	_, err := io.WriteString(stdin, "late input")
	check(t, err)
	check(t, stdin.Close())
	patient.Exits(0).Prints("review\n\nlate input")
}

func TestAWrongURLIsOneLineAndLosesNoPrompt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Here now."))
	right := w.env
	wrong := httptest.NewServer(nil)
	defer wrong.Close()
	w.env = append(w.env, "AGENT_BASE_URL="+wrong.URL)
	complaint := w.Start("send", "a long prompt").Exits(1).Prints(wrong.URL, "/v1").Stderr.String()
	equal(t, "the number of lines", strings.Count(complaint, "\n"), 1)

	w.env = right
	w.Run("send", "-c", "try again")
	messages := w.model.Requests()[0].Messages
	equal(t, "the prompt", messages[1].Text, "a long prompt")
	mentions(t, messages[2].Text, "interrupted by an error")
	equal(t, "the next message", messages[3].Text, "try again")
}

func TestDeltasAddUpToTheReply(t *testing.T) {
	t.Parallel()
	reply := strings.Repeat("Many wörds. ", 300)
	sent := newWorld(t, model.Says(reply)).Run("send", "--json", "talk")
	var text strings.Builder
	for _, delta := range only[transcript.Delta](sent.Events()) {
		text.WriteString(delta.Text)
	}
	equal(t, "the deltas", text.String(), reply)
	equal(t, "the result's text", sent.Result().Text, reply)
}

func TestTheHeadlessDemoDeliversWithNoModel(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	w.env = append(w.env, "AGENT_MODEL=", "AGENT_BASE_URL=")
	sent := w.Run("send", "--demo", "--yes", "--json")
	files := only[transcript.Delivery](sent.Events())[0].Files
	equal(t, "the delivered types", files[0].MediaType+" "+files[1].MediaType, "image/png audio/wav")
	link := w.Start("companion", "--no-open", "--session", sent.Result().SessionID).Line()
	openPage(t, link).Sees("Version 2 of 2").Click("Gallery").ShowsTheDemosMedia().Click("Changes").Sees("6 files changed", "* runs))")
	requireInOrder(t, w.diffOf(sent.Result().SessionID), "plot.sh", "+    saved=$(((before - after) * runs))")
}
