package sandbox

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// testMethods are the methods that the tests run under, with the reason if one does not work here. Landlock's first
// version stands for the old kernels, on which seccomp must close the most.
var testMethods = sync.OnceValue(func() map[string]candidate {
	all := candidates()
	oldest := all[len(all)-1]
	oldest.method.LandlockABI = 1
	methods := map[string]candidate{"bubblewrap": all[0], "Landlock": all[len(all)-1], "Landlock1": oldest}
	for name, c := range methods {
		if c.err == nil {
			_, c.err = selfTest(c.method)
		}
		methods[name] = c
	}
	return methods
})

// methodNamed returns a method, or skips the test if the machine cannot have it. A method that the machine has, and
// that fails the self-test, fails the test.
func methodNamed(t testing.TB, name string) method {
	c := testMethods()[name]
	if c.err == nil {
		return c.method
	}
	isPresent := landlockABI() > 0
	if c.method.Mechanism == Bubblewrap {
		isPresent = exec.Command(c.method.Bwrap, "--unshare-all", "--bind", "/", "/", "--proc", "/proc", "--", "unshare", "-Urm", "true").Run() == nil
	}
	if isPresent {
		t.Fatalf("%s fails the self-test: %v", name, c.err)
	}
	t.Skipf("%s does not work here: %v", name, c.err)
	return method{}
}

// A fixture is a home folder, a workspace, the agent's data folder and a folder outside them all.
type fixture struct {
	t       testing.TB
	method  method
	root    string
	options Options
	session *Session
}

func newFixture(t testing.TB, m method) *fixture {
	f := &fixture{t: t, method: m, root: resolve(t.TempDir())}
	f.write("home/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[safe]\ndirectory = *\n")
	f.write("data/keys/provider", "key-marker")
	f.write("outside/file", "outside")
	f.write("ws/file", "inside")
	f.write("tmp/file", "")
	f.options = Options{
		Workspace: f.path("ws"),
		Hidden:    []string{f.path("data")},
		KeepDir:   f.path("data/kept"),
		Environ:   []string{"HOME=" + f.path("home"), "PATH=/usr/bin:/bin", "TMPDIR=" + f.path("tmp"), "ROOT=" + f.root, "LC_ALL=C"},
		Hides: func(path string) bool {
			return filepath.Base(path) == ".env" || strings.Contains(path+"/", "/secrets/")
		},
		Protects: func(path string) bool { return strings.HasSuffix(path, ".frozen") },
	}
	return f
}

// underEach runs a test under each of the named methods, or under bubblewrap and Landlock if none is named.
func underEach(t *testing.T, test func(*testing.T, *fixture), names ...string) {
	t.Parallel()
	if len(names) == 0 {
		names = []string{"bubblewrap", "Landlock"}
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) { test(t, newFixture(t, methodNamed(t, name))) })
	}
}

var allMethods = []string{"bubblewrap", "Landlock", "Landlock1"}

func (f *fixture) path(name string) string { return filepath.Join(f.root, name) }

func (f *fixture) write(name, text string) {
	f.t.Helper()
	if err := os.MkdirAll(filepath.Dir(f.path(name)), 0o755); err != nil {
		f.t.Fatal(err)
	}
	if err := os.WriteFile(f.path(name), []byte(text), 0o644); err != nil {
		f.t.Fatal(err)
	}
}

// read returns a file's text, or "missing".
func (f *fixture) read(name string) string {
	data, err := os.ReadFile(f.path(name))
	if err != nil {
		return "missing"
	}
	return string(data)
}

func (f *fixture) wantFile(name, want string) {
	f.t.Helper()
	if got := f.read(name); got != want {
		f.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func (f *fixture) wantMissing(names ...string) {
	f.t.Helper()
	for _, name := range names {
		if exists(f.path(name)) {
			f.t.Errorf("%s exists", name)
		}
	}
}

// asUser runs a script in the folder ws, outside the sandbox.
func (f *fixture) asUser(script string) string {
	f.t.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir, cmd.Env = f.path("ws"), f.options.Environ
	output, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// A running command has a pipe for its input, and one for its output.
type running struct {
	*Process
	t             testing.TB
	input, output *os.File
}

func (f *fixture) start(ctx context.Context, script string, command Command) *running {
	f.t.Helper()
	if f.session == nil {
		session := newWith(f.method, f.options)
		f.session = session
		f.t.Cleanup(func() {
			if err := session.Close(); err != nil {
				f.t.Error(err)
			}
		})
	}
	stdin, input, _ := os.Pipe()
	output, stdout, _ := os.Pipe()
	defer stdin.Close()
	defer stdout.Close()
	f.t.Cleanup(func() { input.Close(); output.Close() })
	command.Args, command.Env = []string{"bash", "-c", script}, f.options.Environ
	command.Stdin, command.Stdout, command.Stderr = stdin, stdout, stdout
	p, err := f.session.Start(ctx, command)
	if err != nil {
		f.t.Fatal(err)
	}
	return &running{p, f.t, input, output}
}

// line waits for the next line of output.
func (r *running) line() string {
	r.t.Helper()
	var line []byte
	for next := make([]byte, 1); ; line = append(line, next[0]) {
		if _, err := r.output.Read(next); err != nil {
			r.t.Fatalf("the output ended with %q", line)
		}
		if next[0] == '\n' {
			return string(line)
		}
	}
}

type result struct {
	Exit
	Report
	output string
}

// end closes the command's input, and waits until no process holds its output open.
func (r *running) end() result {
	r.t.Helper()
	r.input.Close()
	output := make(chan []byte)
	go func() {
		data, _ := io.ReadAll(r.output)
		output <- data
	}()
	exit, err := r.Wait()
	if err != nil {
		r.t.Error(err)
	}
	return result{exit, r.Finish(), string(<-output)}
}

func (f *fixture) run(script string) result {
	f.t.Helper()
	return f.start(f.t.Context(), script, Command{}).end()
}

func (f *fixture) runReadOnly(script string) result {
	f.t.Helper()
	return f.start(f.t.Context(), script, Command{ReadOnly: true}).end()
}

// succeeds runs a script of which every command must succeed, and after which nothing may need putting back.
func (f *fixture) succeeds(script string) string {
	f.t.Helper()
	r := f.run("set -e; " + script)
	if r.Exit != (Exit{}) || len(r.PutBack) > 0 {
		f.t.Errorf("%s: %+v, put back %q\n%s", script, r.Exit, r.PutBack, r.output)
	}
	return r.output
}

// eachFails runs the scripts as one command, in which each must fail.
func (f *fixture) eachFails(run func(string) result, scripts ...string) {
	f.t.Helper()
	var all strings.Builder
	for _, script := range scripts {
		all.WriteString("(" + script + ") >/dev/null 2>&1 && cat <<'END'\n" + script + "\nEND\n")
	}
	if r := run(all.String() + "echo finished"); r.output != "finished\n" {
		f.t.Errorf("these did not fail:\n%s", r.output)
	}
}

func wantContains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func waitUntil(t testing.TB, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the condition did not come true")
		}
	}
}
