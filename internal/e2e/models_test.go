//go:build unix

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	model "agent/internal/model/modeltest"
)

func TestTheCatalogueIsRefreshedOnlyOnRequestAndABadDownloadLosesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	var listing atomic.Value
	var fetches atomic.Int32
	listing.Store(`[{"id": "openai", "default_large_model_id": "novel", "models": [{"id": "novel", "context_window": 777000, "cost_per_1m_in": 7}]}]`)
	w.Setenv("AGENT_MODEL=", "OPENAI_API_KEY=dummy", "CATWALK_URL="+model.Front(t, func(out http.ResponseWriter, _ *http.Request) {
		fetches.Add(1)
		fmt.Fprint(out, listing.Load())
	}))
	w.Run("models").Prints("openai/gpt-5.5", "above 272000")
	equal(t, "the number of fetches", fetches.Load(), 0)

	w.Run("models", "--refresh").Prints("openai/novel", "777000")
	for _, bad := range []string{"<html>", "[]", "null", `[{"id": "openai", "models": [{"id": "cut`, `[{"id": "openai", "models": [{"id": "windowless"}]}]`} {
		listing.Store(bad)
		w.Start("models", "refresh").Exits(1).Prints("stays as it was")
	}
	w.Run("doctor").Prints("openai/novel", "777000 tokens", "$7.00")
	w.Run("doctor", "-m", "openai/gpt-5.5").Prints("1050000 tokens")
	w.Run("models", "anthropic", "--json").Prints(`"model":"anthropic/claude-opus-5-5"`)

	check(t, os.WriteFile(filepath.Join(w.home, "catalogue.json"), []byte("{damaged"), 0o600))
	w.Run("models").Prints("openai/gpt-5.5")
}

func TestAnEffortAndAProviderMayBeInAnyCase(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]struct {
		config string
		flags  []string
	}{
		"medium": {"effort = 'Medium'", nil},
		"low":    {"[models.'compat/scripted']\neffort = 'LOW'", []string{"-m", "Compat/scripted"}},
		"high":   {"profile = 'deep'\n[profiles.deep]\neffort = 'High'", nil},
		"none":   {"[providers.compat]\napi = 'Chat'", []string{"--effort", "OFF"}},
	} {
		w := newWorld(t, model.Says("Hello."))
		w.Configure(c.config)
		w.Run(append([]string{"send", "hi"}, c.flags...)...)
		requireInOrder(t, string(w.LastRequest().Body), `"reasoning_effort":"`+want+`"`)
	}
}

func TestAServerThatRestartsIsWaitedFor(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("shell", args{"command": "while [ ! -e stopped ]; do sleep 0.05; done"}).Says("Back again."))
	pass := http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) { w.model.Pass(out, r, r.URL.Path, nil) })
	listener, _ := listenOnOwnPort(t)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: pass}}
	server.Start()
	w.Setenv("AGENT_BASE_URL=" + server.URL + "/v1")
	run := w.Start("send", "--json", "--yes", "wait").Prints("tool_start")
	server.Close()
	w.Write("stopped", nil)
	run.Prints("can no longer be reached")

	listener, err := net.Listen("tcp", strings.TrimPrefix(server.URL, "http://"))
	check(t, err)
	server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: pass}}
	server.Start()
	equal(t, "the answer", run.Exits(0).Result().Text, "Back again.")
	server.Close()

	// To a new process the server has never answered.
	if output := w.Start("send", "--json", "hi").Exits(1).Prints("cannot reach").Stdout.String(); strings.Contains(output, `"notice"`) {
		t.Errorf("it was tried again: %s", output)
	}
}

func TestTheTerminalTakesAnEffortInAnyCase(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Hello."))
	w.StartTUI().Submit("/effort High").Sees("(high)").Submit("hi").Sees("Hello.").Quit()
	requireInOrder(t, string(w.LastRequest().Body), `"reasoning_effort":"high"`)
}
