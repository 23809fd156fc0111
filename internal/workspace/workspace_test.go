package workspace

import (
	"path/filepath"
	"strings"
	"testing"

	"agent/internal/config"
	"agent/internal/harness"
	"agent/internal/model/modeltest"
	"agent/internal/transcript"
)

const dummyKey = "dummy-key-0123456789"

// open returns a new workspace whose own config file is text, and is trusted.
func open(t *testing.T, o Options, text string) *Workspace {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, err := Resolve(t.TempDir())
	must(err)
	o.Dir = dir
	must(config.Save(filepath.Join(dir, ".agent", "config.toml"), text))
	c, err := LoadConfig(dir, o.Env)
	must(err)
	must(c.Trust())
	w, err := Open(o)
	must(err)
	t.Cleanup(w.Close)
	return w
}

func newEnv(t *testing.T) Env {
	return Env{"AGENT_HOME=" + t.TempDir(), "AGENT_BASE_URL=" + modeltest.Serve(t, modeltest.Script{}).URL, "AGENT_API_KEY=" + dummyKey}
}

func TestEachWorkspaceBuildsAgentsFromItsOwnFolder(t *testing.T) {
	env := newEnv(t)
	workspaces := map[string]*Workspace{
		"compat/one": open(t, Options{Env: env}, `model = "compat/one"`),
		"compat/two": open(t, Options{Env: env}, `model = "compat/two"`),
	}
	for name, w := range workspaces {
		agent, err := w.Agent(transcript.Setting{})
		if err != nil {
			t.Fatal(err)
		}
		if agent.Name != name || agent.Workspace != w.Dir || w.Store.Workspace() != w.Dir {
			t.Errorf("the agent has %s in %s, want %s in %s", agent.Name, agent.Workspace, name, w.Dir)
		}
		if environ := strings.Join(agent.Environ, "\n"); strings.Contains(environ, dummyKey) {
			t.Errorf("a tool's environment has the key:\n%s", environ)
		}
	}
}

func TestAVisitorsAgentHasARoundLimitAndNeverYes(t *testing.T) {
	w := open(t, Options{Env: newEnv(t), Permissions: Permissions{Yes: true}, Setting: transcript.Setting{Model: "compat/flag"}}, "[guest.routes.support]")
	agent, err := w.RouteAgent("support")
	if err != nil {
		t.Fatal(err)
	}
	subagent, err := agent.Switch(w.Setting)
	if err != nil {
		t.Fatal(err)
	}
	for _, a := range []*harness.Agent{agent, subagent} {
		if a.Yes || a.MaxRounds != visitorRounds || a.Name != "compat/flag" {
			t.Errorf("the profile %s has yes %t, %d rounds and %s", a.Profile.Name, a.Yes, a.MaxRounds, a.Name)
		}
	}
	if own, err := w.Agent(w.Setting); err != nil || !own.Yes || own.MaxRounds != 0 {
		t.Errorf("the user's own agent has changed: %+v, %v", own, err)
	}
}
