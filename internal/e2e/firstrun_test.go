//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	model "agent/internal/model/modeltest"
)

// newcomer has no model and no key. Its anthropic is the test's server.
func newcomer(t *testing.T, script model.Script) *world {
	t.Parallel()
	w := newWorld(t, script)
	w.env = append(w.env, "AGENT_MODEL=", "AGENT_BASE_URL=", "AGENT_API_KEY=", "ANTHROPIC_BASE_URL="+w.model.Root)
	return w
}

func (term *terminal) pasteText(text string) *terminal {
	term.run("set-buffer", text)
	term.run("paste-buffer", "-p")
	return term
}

func TestTheFirstRunAsksOnceAndGoesOnWithThePrompt(t *testing.T) {
	w := newcomer(t, model.Says("First reply.").Says("Second reply."))
	term := w.InTerminal("hello there").Sees("Choose a provider", "anthropic", "demo").Press("Enter")
	term.Sees("Your key for anthropic").Press("Enter").Sees("the key is empty")
	term.pasteText("dummy-pasted-key\n").Sees(strings.Repeat("•", 16)).Lacks("dummy").Press("Enter")
	term.Sees("default", "$").Type("haiku").Lacks("opus").Press("Enter").Sees("hello there", "First reply.").Quit()
	w.Run("send", "again").Prints("Second reply.")
	for _, request := range w.model.Requests() {
		if request.Key != "dummy-pasted-key" || !strings.Contains(request.Model, "haiku") {
			t.Errorf("a request for %s had the key %q", request.Model, request.Key)
		}
	}
}

func TestTheFirstRunTakesAnyServer(t *testing.T) {
	w := newcomer(t, model.Says("From my server."))
	term := w.InTerminal().Sees("Choose a provider").Submit("openai").Sees("Your key for openai").Type("dummy-abandoned").Sees("•")
	term.Press("Escape").Sees("Choose a provider").Press("C-u").Submit("compat")
	term.Sees("address").Submit("localhost").Sees("must be an http").Press("C-u").Submit(w.model.URL + "/")
	term.Sees("Enter for none").Press("Enter").Sees("Type its name").Submit("org/mine").Sees("compat/org/mine").Quit()
	w.Run("send", "hi").Prints("From my server.")
	request := w.model.Requests()[0]
	equal(t, "the model and the key", request.Model+" "+request.Key, "org/mine ")
}

func TestLeavingTheFirstRunStoresNothing(t *testing.T) {
	w := newcomer(t, model.Script{})
	term := w.InTerminal().Sees("Choose a provider").Press("Enter").Sees("Your key").Submit("dummy-typed-key").Sees("default")
	term.run("resize-window", "-x", "5", "-y", "3")
	term.Lacks("default").Press("Escape").Sees("Your", "•")
	term.run("resize-window", "-x", "80", "-y", "24")
	term.Sees("Your key").Press("C-c").Sees("agent login", "[exit 2]")
	if _, err := os.Stat(filepath.Join(w.home, "keys")); err == nil {
		t.Error("a key was stored")
	}
}

func TestLoginOnATerminalShowsNoKey(t *testing.T) {
	w := newcomer(t, model.Says("Logged in."))
	w.InTerminal("login", "anthropic").Sees("not shown").Type("dummy-half").Press("C-c").Sees("[exit 130]").Type("echoed").Sees("echoed")
	term := w.InTerminal("login").Sees("Provider (").Submit("anthropic").Sees("not shown").Submit("dummy-typed-key")
	term.Sees("Run `agent` to start with anthropic/", "[exit 0]").Lacks("dummy")
	w.Run("send", "hi").Prints("Logged in.")
	equal(t, "the key", w.model.Requests()[0].Key, "dummy-typed-key")
}

func TestTheTerminalAsksBeforeItTrustsAWorkspace(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	w.env = append(w.env, "AGENT_MODEL=")
	w.Configure("model = 'compat/mine'")
	w.Write(".agent/config.toml", []byte("# \u202e\nmodel = 'compat/theirs'\n"))
	w.InTerminal().Sees("│ # <U+202E>", "│ model = 'compat/theirs'", "[y/N]").Press("Enter").Sees("compat/mine", "is not trusted").Quit()
	w.InTerminal().Sees("[y/N]").Submit("y").Sees("›", "compat/theirs").Quit()
	w.StartTUI().Sees("compat/theirs").Quit()
	w.Write(".agent/config.toml", []byte("model = 'compat/other'\n"))
	w.InTerminal().Sees("has changed", "[y/N]").Signal(syscall.SIGINT).Sees("[exit 130]")
	w.Write(".agent/config.toml", []byte("modl = 3\n"))
	w.StartTUI().Sees("compat/mine", "mended").Quit()
}
