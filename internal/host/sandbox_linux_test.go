package host_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agent/internal/config"
	"agent/internal/host"
	"agent/internal/model/modeltest"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/workspace"
)

// withSandbox gives the rig a real workspace, whose sessions start in the mode. It returns that workspace in opened.
func withSandbox(mode session.Mode, opened **workspace.Workspace) func(*rig) {
	return func(r *rig) {
		home := r.TempDir()
		env := workspace.Env{"AGENT_HOME=" + home, "HOME=" + home, "PATH=" + os.Getenv("PATH"), "AGENT_BROWSER=none", "AGENT_BASE_URL=" + r.server.URL, "AGENT_MODEL=compat/test"}
		w, err := workspace.Open(workspace.Options{Dir: r.agent.Workspace, Env: env})
		r.must(err)
		r.Cleanup(w.Close)
		if err := w.Sandboxes.CheckAuto(); err != nil {
			r.Skip(err)
		}
		r.options.Workspace = host.Workspace{
			Store: w.Store, Agent: w.Agent, Rules: w.Config, Jobs: w.Jobs, Connectors: noConnectors, Sandboxes: w.Sandboxes,
			Modes: host.Modes{Default: mode, Remembered: w.RememberedMode, Remember: w.RememberMode},
		}
		if opened != nil {
			*opened = w
		}
	}
}

// usersPort returns a port outside the sandbox, and a command that connects to it.
func usersPort(t *testing.T) (address, connect string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	port := listener.Addr().(*net.TCPAddr).Port
	return fmt.Sprint("localhost:", port), fmt.Sprintf("(: </dev/tcp/127.0.0.1/%d)", port)
}

func shell(command string) args { return args{"command": command} }

func (r *rig) lastResult() transcript.ToolResult {
	results := all[transcript.ToolResult](r)
	return results[len(results)-1]
}

func TestAHostIsAskedForOnceInASession(t *testing.T) {
	address, connect := usersPort(t)
	twice := shell(connect + " && " + connect)
	r := start(t, modeltest.Calls("shell", twice).Says("a").Calls("shell", twice).Says("b").Calls("shell", twice).Says("c"), withSandbox(session.Auto, nil))
	r.say("go")
	approval := next[transcript.Approval](r)
	r.equal([]any{approval.Host, approval.Grants}, []any{address, []string{"network(" + address + ")"}})
	r.shows("user: go", "tool: running")
	r.must(r.do(session.Decide{ApprovalID: approval.ID, Choice: transcript.AllowOnce}))
	r.ends(transcript.Completed)
	r.equal(r.lastResult().State, transcript.CallOK)
	// The first release cannot parse a network rule, and would find it there.
	r.equal(only[transcript.Decision](r).Grants, []string(nil))

	r.restart()
	r.run("again")
	r.equal(r.lastResult().State, transcript.CallOK)
	only[transcript.Approval](r)

	r.must(r.do(session.Revoke{Rule: approval.Grants[0]}))
	r.say("once more")
	r.answer(transcript.Deny)
	r.ends(transcript.Completed)
}

func TestADeniedHostIsNotAskedForAgainInThatTurn(t *testing.T) {
	_, connect := usersPort(t)
	var w *workspace.Workspace
	r := start(t, modeltest.Calls("shell", shell(connect+" || "+connect)).Says("a").Calls("shell", shell(connect)).Says("b"), withSandbox(session.Auto, &w))
	r.say("go")
	r.answer(transcript.Deny)
	r.ends(transcript.Completed)
	only[transcript.Approval](r)
	r.equal(r.lastResult().State, transcript.CallFailed)
	r.contains(r.lastResult().Text, "denied by the user", "unsandboxed")

	r.say("I have changed my mind")
	approval := r.answer(transcript.AllowAlways)
	r.ends(transcript.Completed)
	r.equal(r.lastResult().State, transcript.CallOK)
	rules, err := w.Config.Rules()
	r.must(err)
	// The first release reads every .allow file, and would refuse to start.
	r.equal([]string{rules[0].Text, filepath.Ext(rules[0].Origin)}, []string{approval.Grants[0], ".network"})
	r.must(w.Config.Forget(rules[0].Text))
	rules, _ = w.Config.Rules()
	r.equal(rules, []config.Rule(nil))
}

func TestAJobAsksForAHostOnlyDuringATurn(t *testing.T) {
	first, connectFirst := usersPort(t)
	second, connectSecond := usersPort(t)
	job := connectFirst + " && touch reached; until [ -e go ]; do sleep 0.02; done; " + connectSecond + " || touch refused; sleep 600"
	awaits := func(name string) args { return shell("until [ -e " + name + " ]; do sleep 0.02; done") }
	r := start(t, modeltest.Calls("shell", args{"command": job, "background": true}).Calls("shell", awaits("reached")).Says("a").
		Says("b"), withSandbox(session.Auto, nil))
	r.say("go")
	approval := next[transcript.Approval](r)
	r.equal(approval.Host, first)
	for len(all[transcript.ToolResult](r)) == 0 {
		next[transcript.ToolResult](r)
	}
	r.equal(r.fold().Approval.ID, approval.ID) // The result of the job's call leaves the approval open.
	r.must(r.do(session.Decide{ApprovalID: approval.ID, Choice: transcript.AllowSession}))
	r.ends(transcript.Completed)

	r.write("go", nil)
	r.waitForFile("refused")
	r.run("and now?")
	only[transcript.Approval](r)
	r.contains(string(r.lastRequest().Body), "The sandbox kept a job from reaching "+second)
}

func (r *rig) waitForFile(name string) {
	r.Helper()
	for !r.exists(name) {
		r.must(r.ctx.Err())
		time.Sleep(5 * time.Millisecond)
	}
}

func TestACommandThatOnlyReadsRunsUnaskedInATerminal(t *testing.T) {
	r := start(t, modeltest.Calls("shell", shell("ls | wc -l")).Calls("shell", shell("touch made")).Calls("shell", shell("touch more")).Says("a"),
		withSandbox("", nil))
	r.say("go")
	approval := next[transcript.Approval](r)
	r.equal([]any{approval.Command, approval.Modes}, []any{"touch made", []string{"plan", "auto"}})
	r.equal(r.lastResult().Details.Sandbox, transcript.ReadOnlySandbox)
	r.must(r.do(session.Decide{ApprovalID: approval.ID, Choice: transcript.AllowOnce}))
	r.equal(next[transcript.ToolResult](r).Details.Sandbox, transcript.Confinement(""))
	r.answer(transcript.Deny)
	r.ends(transcript.Completed)
}

func TestTheUsersCommandIsUnconfinedInAutoMode(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "made")
	r := start(t, modeltest.Script{}, withSandbox(session.Auto, nil))
	r.must(r.do(session.Shell{Command: "touch " + outside}))
	r.ends(transcript.Completed)
	_, err := os.Stat(outside)
	r.must(err)
}

func TestWhereASessionsModeComesFrom(t *testing.T) {
	r := start(t, modeltest.Says("a").Says("b"), withSandbox("", nil))
	modeOfNew := func() session.Mode {
		opened, err := r.host.Open(r.ctx, session.Open{})
		r.must(err)
		defer func() { r.must(opened.Release()) }()
		return opened.Mode()
	}
	r.run("go")
	r.options.Workspace.Modes.Default = session.AcceptingEdits
	r.restart()
	r.equal([]session.Mode{r.session.Mode(), modeOfNew()}, []session.Mode{session.Asking, session.AcceptingEdits})
	r.must(r.do(session.SetMode{Mode: session.Auto, Remember: true}))
	r.restart()
	r.equal([]session.Mode{r.session.Mode(), modeOfNew()}, []session.Mode{session.Auto, session.Auto})

	// The flag beats the journal, and a choice in this process beats the flag.
	r.options.Workspace.Modes.Flag = session.Planning
	r.restart()
	r.equal(r.session.Mode(), session.Planning)
	r.must(r.do(session.SetMode{Mode: session.Auto}))
	r.must(r.session.Release())
	reopened, err := r.host.Open(r.ctx, session.Open{ID: r.id})
	r.must(err)
	r.equal(reopened.Mode(), session.Auto)

	// Neither the recorded nor the remembered mode counts for a script, or on a machine with no sandbox.
	r.options.Workspace.Modes.Flag, r.options.Workspace.Modes.Default, r.options.Kind = "", "", session.Headless
	r.restart()
	r.equal([]session.Mode{r.session.Mode(), modeOfNew()}, []session.Mode{session.Asking, session.Asking})
	r.options.Kind, r.options.Workspace.Sandboxes = session.Terminal, nil
	r.restart()
	r.equal([]session.Mode{r.session.Mode(), modeOfNew()}, []session.Mode{session.Asking, session.Asking})
	r.refused(r.do(session.SetMode{Mode: session.Auto}), session.Conflict)

	r.must(r.do(session.ForgetMode{}))
	permissions, err := session.Call(r.ctx, r.session, session.ReadPermissions{})
	r.must(err)
	r.equal(permissions.RememberedMode, session.Mode(""))
}

func TestOnlyAFewIdleSessionsKeepTheirSandbox(t *testing.T) {
	r := start(t, modeltest.Answers(func(req modeltest.Request) modeltest.Step {
		if req.Last().Role == "tool" {
			return modeltest.Step{Text: "done"}
		}
		return modeltest.Step{Calls: []modeltest.Call{{Name: "shell", Arguments: `{"command":"echo $TMPDIR"}`}}}
	}), withSandbox(session.Auto, nil))
	var folders []string
	for range 5 {
		opened, err := r.host.Open(r.ctx, session.Open{})
		r.must(err)
		r.session, r.id, r.seen = opened, opened.ID(), 0
		r.run("go")
		folders = append(folders, strings.TrimSpace(r.lastResult().Text))
	}
	for i, folder := range folders {
		_, err := os.Stat(folder)
		r.equal(err == nil, i > 0)
	}
}

func TestAVisitorsCommandAsksWhateverTheMode(t *testing.T) {
	_, _, connect := rooms()
	var w *workspace.Workspace
	r := start(t, modeltest.Calls("shell", shell("ls")), withSandbox(session.Auto, &w), connect, func(r *rig) {
		r.agent.Sandboxes, r.options.Workspace.Modes.Flag = w.Sandboxes, session.Auto
	})
	r.receives("", "list the files", nil)
	approval := next[transcript.Approval](r)
	r.equal([]any{approval.Command, len(approval.Modes)}, []any{"ls", 0})
}

func TestAnImportedSessionLeavesAutoMode(t *testing.T) {
	r := start(t, modeltest.Says("a"), withSandbox(session.Auto, nil))
	r.run("go")
	_, _, err := r.host.ReviewImport(r.ctx, r.id)
	r.must(err)
	r.restart()
	r.equal(r.session.Mode(), session.Asking)
}
