package cmd

import (
	"testing"

	"agent/internal/model/modeltest"
	"agent/internal/transcript"
)

var writeNote = map[string]string{"path": "note.txt", "content": "noted\n"}

func TestSendPrintsTheLastReplyAndReportsCallsOnStderr(t *testing.T) {
	u := newUser(t, modeltest.Calls("read", map[string]string{"path": "a.txt"}).Says("It says one."))
	u.write("a.txt", "one\n")
	u.runs("send", "read it").printsExactly("It says one.\n").notes("→ read a.txt")
	contains(t, "the tool's result", u.model.LastRequest().Last().Text, "one")
}

func TestSendJoinsAPromptFileWithStdin(t *testing.T) {
	u := newUser(t, modeltest.Says("Fine."))
	u.write(".agents/prompts/review.md", "Review $ARGUMENTS")
	u.stdin = "the diff\n"
	u.runs("send", "/review", "this")
	contains(t, "the prompt", u.model.LastRequest().Last().Text, "Review this\n\nthe diff")
}

func TestSendIsBlockedUnlessACallIsAllowed(t *testing.T) {
	u := newUser(t, modeltest.Calls("write", writeNote).Says("I may not.").Calls("write", writeNote).Says("Done."))
	u.exits(exitBlocked, "send", "take a note").notes("✗ write note.txt", "--allow RULE")
	if u.read("note.txt") != "" {
		t.Fatal("the file was written without approval")
	}
	u.runs("send", "--allow", "edit", "take a note").printsExactly("Done.\n")
	contains(t, "the file", u.read("note.txt"), "noted")
}

func TestSendContinuesASessionAndRunsAKeyOnce(t *testing.T) {
	u := newUser(t, modeltest.Says("First.").Says("Second."))
	id := u.startSession("one")
	for range 2 {
		if result := u.runs("send", "-c", "--key", "k", "--json", "two").result(); result.SessionID != id || result.Text != "Second." {
			t.Errorf("got %+v, want the second reply in session %s", result, id)
		}
	}
	if requests := u.model.Requests(); len(requests) != 2 {
		t.Errorf("the model got %d requests, want 2", len(requests))
	}
}

func TestSendWithJSONEndsEveryFailureWithAResult(t *testing.T) {
	u := newUser(t, modeltest.Fails(401, "no such key").Hangs("So far"))
	for _, c := range []struct {
		flag string
		exit int
		code transcript.ErrorCode
	}{
		{"--nope", exitUsage, transcript.InternalError},
		{"--yes", exitFailed, transcript.AuthError},
		{"--timeout=300ms", exitFailed, transcript.TimeoutError},
	} {
		if result := u.exits(c.exit, "send", c.flag, "--json", "hello").result(); result.Status != transcript.Failed || result.ErrorCode != c.code {
			t.Errorf("with %s: got %+v, want a failure with the code %s", c.flag, result, c.code)
		}
	}
}

func TestSendDeliversWithoutAModel(t *testing.T) {
	u := newUser(t, modeltest.Script{})
	u.env = append(u.env, "AGENT_MODEL=")
	result := u.runs("send", "--deliver", "--json", "Nightly run").result()
	u.runs("sessions", "show", result.SessionID).prints("Delivery "+result.Deliveries[0], "Nightly run")
}
