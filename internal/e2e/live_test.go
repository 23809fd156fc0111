//go:build unix && live

package e2e

import (
	"os"
	"strings"
	"testing"
	"time"

	"agent/internal/config"
	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// The word is in no prompt, so only a real call can have found it.
const (
	secretWord = "pelican"
	livePrompt = "Read the file notes.txt and tell me the secret word."
)

// liveWorld has the user's own model and keys, and a scratch data folder and workspace.
func liveWorld(t *testing.T) *world {
	settings, err := config.Load(os.Getenv, "")
	check(t, err)
	endpoint, err := settings.Resolve("")
	check(t, err)
	t.Logf("the model is %s at %s, through the %s API", endpoint.Name, endpoint.BaseURL, endpoint.API)
	patience = 10 * time.Minute // a local model may be slow

	w := newWorld(t, model.Script{})
	w.env = append(os.Environ(), "AGENT_HOME="+w.home, "TERM=xterm-256color")
	if file, err := os.ReadFile(settings.File); err == nil {
		w.Configure(string(file))
	}
	// What `agent login` and the first run stored is in the user's data folder, so it is stored again.
	scratch, err := config.Load(func(name string) string { return map[string]string{"AGENT_HOME": w.home}[name] }, "")
	check(t, err)
	check(t, scratch.Remember(config.Choice{Provider: endpoint.Provider, ID: endpoint.ID, URL: endpoint.BaseURL, Key: endpoint.Key}))
	w.Write("notes.txt", []byte("The secret word is "+secretWord+".\n"))
	return w
}

func requireARealCall(t *testing.T, journal []transcript.Event) {
	t.Helper()
	for _, reply := range only[transcript.Assistant](journal) {
		for _, call := range reply.Calls {
			t.Logf("the model called %s with %s %s", call.Name, call.Arguments, call.Invalid)
		}
	}
	found := false
	for _, result := range only[transcript.ToolResult](journal) {
		t.Logf("%s: %s: %q", result.Tool, result.State, result.Text)
		found = found || result.State == transcript.CallOK && strings.Contains(result.Text, secretWord)
	}
	result := only[transcript.Result](journal)[0]
	t.Logf("%s with %+v: %q", result.Status, result.Usage, result.Text)
	if result.Status != transcript.Completed {
		t.Fatalf("the run did not complete: %s", result.Error)
	}
	if !found || !strings.Contains(strings.ToLower(result.Text), secretWord) {
		t.Fatal("the model did not read the word and report it")
	}
}

func TestLiveSend(t *testing.T) {
	requireARealCall(t, liveWorld(t).Run("send", "--json", livePrompt).Events())
}

func TestLiveTUI(t *testing.T) {
	w := liveWorld(t)
	term := w.StartTUI().Submit(livePrompt).Sees("Esc to interrupt").Lacks("Esc to interrupt")
	t.Log("\n" + term.Screen())
	requireARealCall(t, w.Journal(w.Sessions()[0]))
	term.Sees(secretWord)
}
