package host_test

import (
	"os"
	"path/filepath"
	"testing"

	"agent/internal/host"
	"agent/internal/model/modeltest"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/workspace"
)

// openWorkspace opens a new folder whose trusted config has these permissions.
func (r *rig) openWorkspace(home, permissions string) (*workspace.Workspace, host.Workspace) {
	r.Helper()
	dir, err := workspace.Resolve(r.TempDir())
	r.must(err)
	env := workspace.Env{
		"AGENT_HOME=" + home, "HOME=" + home, "PATH=" + os.Getenv("PATH"), "AGENT_BROWSER=none",
		"AGENT_BASE_URL=" + r.server.URL, "AGENT_MODEL=compat/test",
	}
	r.must(os.Mkdir(filepath.Join(dir, ".agent"), 0o755))
	r.must(os.WriteFile(filepath.Join(dir, ".agent", "config.toml"), []byte("[permissions]\n"+permissions), 0o644))
	untrusted, err := workspace.LoadConfig(dir, env)
	r.must(err)
	r.must(untrusted.Trust())
	w, err := workspace.Open(workspace.Options{Dir: dir, Env: env})
	r.must(err)
	r.Cleanup(w.Close)
	return w, host.Workspace{Store: w.Store, Agent: w.Agent, Rules: w.Config, Jobs: w.Jobs, Connectors: noConnectors}
}

func TestOneProcessRunsTwoWorkspacesUnderTheirOwnRules(t *testing.T) {
	r := start(t, modeltest.Answers(func(req modeltest.Request) modeltest.Step {
		if req.Last().Role == "user" {
			return modeltest.Step{Calls: []modeltest.Call{{Name: "shell", Arguments: `{"command":"touch made"}`}}}
		}
		return modeltest.Step{Text: "done"}
	}))
	home := t.TempDir()
	strict, strictParts := r.openWorkspace(home, `deny = ["shell(touch *)"]`)
	lax, laxParts := r.openWorkspace(home, `allow = ["shell(touch *)"]`)
	h := host.New(host.Options{Kind: session.Terminal, Attended: true, Workspace: strictParts, Others: []host.Workspace{laxParts}})
	t.Cleanup(func() { r.must(h.Close()) })

	open := func(target session.Open) *rig {
		opened, err := h.Open(r.ctx, target)
		r.must(err)
		return &rig{T: t, ctx: r.ctx, host: h, session: opened, id: opened.ID()}
	}
	made := func(w *workspace.Workspace) bool { return os.Remove(filepath.Join(w.Dir, "made")) == nil }
	inStrict, inLax := open(session.Open{}), open(session.Open{Workspace: lax.Dir})
	inStrict.say("go")
	inLax.say("go")
	inStrict.ends(transcript.Completed)
	inLax.ends(transcript.Completed)
	r.equal([]bool{made(strict), made(lax)}, []bool{false, true})
	none[transcript.Approval](inStrict)
	none[transcript.Approval](inLax)

	// A mode belongs to one session, and the journal says which workspace a session has.
	r.must(inStrict.do(session.SetMode{Mode: session.Planning}))
	r.must(inLax.session.Release())
	reopened := open(session.Open{ID: inLax.id})
	reopened.seen = inLax.seen
	r.equal(reopened.session.Info().Workspace, lax.Dir)
	r.equal(reopened.session.Mode(), session.Asking)
	reopened.run("again")
	r.equal([]bool{made(strict), made(lax)}, []bool{false, true})

	permissions, err := session.Call(r.ctx, reopened.session, session.ReadPermissions{})
	r.must(err)
	r.equal(permissions.Rules, []session.Rule{{Text: "shell(touch *)", Origin: filepath.Join(lax.Dir, ".agent", "config.toml")}})
	_, err = h.Open(r.ctx, session.Open{Workspace: t.TempDir()})
	r.refused(err, session.NotFound)
}
