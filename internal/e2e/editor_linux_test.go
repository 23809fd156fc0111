package e2e

import (
	"strings"
	"testing"

	"agent/internal/e2e/need"
	"agent/internal/model/modeltest"
)

func TestAnEditorApprovesAHostAndLeavingTheSandbox(t *testing.T) {
	t.Parallel()
	need.Program(t, "curl")
	w := sandboxWorld(t, mechanisms[0])
	url, _ := serveFiles(t, map[string]string{"/": "from the user's server"})
	w.model = modeltest.Serve(t, modeltest.Calls("shell", args{"command": "curl -s " + url}).
		Calls("shell", args{"command": "echo outside", "unsandboxed": true, "reason": "it needs a device"}).Says("Done."))
	w.env = append(w.env, "AGENT_BASE_URL="+w.model.URL)
	s := w.StartEditor("--mode", "auto").NewSession(w.dir)
	turn := s.Prompt("go")
	s.Asked(strings.TrimPrefix(url, "http://"), "Always allow: network(").Choose("allow_session")
	s.Asked("echo outside", "it needs a device", "Outside the sandbox").Choose("allow")
	turn.Stops("end_turn")
	w.ModelGot("from the user's server", "outside")
}
