package cmd

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agent/internal/backup"
	"agent/internal/config"
	"agent/internal/console"
	"agent/internal/model/modeltest"
	"agent/internal/transcript"
	"agent/internal/workspace"
)

// TestMain lets the test binary stand in for the product as the child that checks a session's file.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == backup.CheckCommand {
		os.Exit(Execute())
	}
	os.Exit(m.Run())
}

// user runs commands in process, with a home, a workspace and a scripted model of their own.
type user struct {
	t         *testing.T
	home, dir string
	env       workspace.Env
	model     *modeltest.Server
	stdin     string
}

func newUser(t *testing.T, script modeltest.Script) *user {
	t.Parallel()
	u := &user{t: t, home: t.TempDir(), dir: newFolder(t), model: modeltest.Serve(t, script)}
	u.env = workspace.Env{"AGENT_HOME=" + u.home, "AGENT_BASE_URL=" + u.model.URL, "AGENT_MODEL=compat/test"}
	return u
}

func newFolder(t *testing.T) string {
	dir, err := workspace.Resolve(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// write creates a file. A relative path is in the workspace.
func (u *user) write(path, text string) {
	u.t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(u.dir, path)
	}
	if err := config.Save(path, text); err != nil {
		u.t.Fatal(err)
	}
}

// read returns the text of a file in the workspace, or "" if there is no such file.
func (u *user) read(path string) string {
	data, _ := os.ReadFile(filepath.Join(u.dir, path))
	return string(data)
}

// output is what one command printed.
type output struct {
	t              *testing.T
	stdout, stderr string
}

// exits runs a command, and requires its exit code.
func (u *user) exits(code int, args ...string) output {
	u.t.Helper()
	var stdout, stderr strings.Builder
	inv := &invocation{
		Console: console.Console{In: strings.NewReader(u.stdin), Out: &stdout, Err: &stderr},
		args:    append([]string{}, args...), env: u.env, dir: u.dir,
	}
	u.stdin = ""
	if got := inv.execute(u.t.Context()); got != code {
		u.t.Fatalf("agent %q exited with %d, want %d\nstdout: %s\nstderr: %s", args, got, code, &stdout, &stderr)
	}
	return output{u.t, stdout.String(), stderr.String()}
}

func (u *user) runs(args ...string) output {
	u.t.Helper()
	return u.exits(0, args...)
}

// startSession sends a prompt to a new session, and returns the session's ID.
func (u *user) startSession(prompt string) string {
	u.t.Helper()
	return u.runs("send", "--json", prompt).result().SessionID
}

// result decodes the last line of `agent send --json`.
func (o output) result() transcript.Result {
	o.t.Helper()
	lines := strings.Split(strings.TrimSpace(o.stdout), "\n")
	var e transcript.Event
	err := json.Unmarshal([]byte(lines[len(lines)-1]), &e)
	result, ok := e.Body.(transcript.Result)
	if err != nil || !ok {
		o.t.Fatalf("the last line is no result (%v): %s", err, o.stdout)
	}
	return result
}

func (o output) printsExactly(want string) output {
	o.t.Helper()
	if o.stdout != want {
		o.t.Errorf("stdout is %q, want %q", o.stdout, want)
	}
	return o
}

func (o output) prints(parts ...string) output {
	o.t.Helper()
	contains(o.t, "stdout", o.stdout, parts...)
	return o
}

func (o output) notes(parts ...string) output {
	o.t.Helper()
	contains(o.t, "stderr", o.stderr, parts...)
	return o
}

func contains(t *testing.T, name, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%s", name, part, text)
		}
	}
}

func TestAMistakeInTheCommandLineExitsWith2(t *testing.T) {
	u := newUser(t, modeltest.Script{})
	for line, message := range map[string]string{
		"--nope":                           "see `agent --help`",
		"sesions":                          "did you mean `agent sessions`",
		"sessions nope":                    `there is no command "nope"`,
		"sessions show":                    "usage: agent sessions show ID",
		"sessions show aaaaaaaaaaaa":       "aaaaaaaaaaaa",
		"sessions prune --older-than soon": "--older-than takes a time",
		"send -c --demo hello":             "--continue and --demo do not go together",
		"send -c hello":                    "there is no session to continue",
		"send --effort much hello":         `there is no effort "much"`,
		"send --allow nope( hello":         "--allow:",
		"send":                             "there is nothing to send",
		"-C missing doctor":                "is not a folder that can be opened",
		"hello":                            "this needs a terminal",
		"companion --port 70000":           "--port must be from 0 to 65535",
	} {
		u.exits(exitUsage, strings.Fields(line)...).printsExactly("").notes(message)
	}
	if requests := u.model.Requests(); len(requests) > 0 {
		t.Errorf("the model got %d requests", len(requests))
	}
}

func TestHelpAndCompletionsGoToStdout(t *testing.T) {
	u := newUser(t, modeltest.Says("Hi."))
	id := u.startSession("a greeting")
	u.runs("--help").prints("Usage:", "sessions")
	u.runs("__complete", "sessions", "show", "").prints(id + "\ta greeting")
	u.runs("__complete", "--profile", "").prints("reviewer")
}
