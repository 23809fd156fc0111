//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// patience bounds every wait. It is reached only when a test fails. The longest work takes over a minute on a
// busy machine, and the commands that must not outlive a run sleep for five.
var patience = 3 * time.Minute

// binary is the product, built once, with the race detector if the tests have it.
var binary string

func TestMain(m *testing.M) {
	os.Exit(buildAndRun(m))
}

func buildAndRun(m *testing.M) int {
	dir, err := os.MkdirTemp("", "agent-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "agent")
	args := []string{"build", "-o", binary}
	if hasRaceDetector() {
		args = append(args, "-race")
	}
	if output, err := exec.Command("go", append(args, "agent")...).CombinedOutput(); err != nil {
		fmt.Printf("%s%v\n", output, err)
		return 1
	}
	defer stopBrowsers()
	return m.Run()
}

func hasRaceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// noteSources looks at each of the product's files. `go test` reuses a result until
// a file that the tests looked at changes, and cannot see what the build read.
var noteSources = sync.OnceValue(func() error {
	const root = "../.."
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		_, _ = os.Stat(path)
		return err
	})
})

// world is one user: a workspace, a data folder, and a model server, which is
// all that the product can reach from its cleared environment.
type world struct {
	t         testing.TB
	dir, home string
	model     *modeltest.Server
	env       []string
}

func newWorld(t testing.TB, script modeltest.Script) *world {
	t.Helper()
	check(t, noteSources())
	w := &world{t: t, dir: t.TempDir(), home: t.TempDir(), model: modeltest.Serve(t, script)}
	races := t.TempDir()
	w.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.home, "AGENT_HOME=" + w.home, "LANG=C.UTF-8", "AGENT_BROWSER=none",
		"AGENT_MODEL=compat/scripted", "AGENT_BASE_URL=" + w.model.URL, "AGENT_API_KEY=dummy-key",
		`GORACE=atexit_sleep_ms=0 log_path="` + filepath.Join(races, "race") + `"`,
	}
	t.Cleanup(func() {
		reports, _ := filepath.Glob(filepath.Join(races, "*"))
		for _, path := range reports {
			report, _ := os.ReadFile(path)
			t.Errorf("%s", report)
		}
	})
	return w
}

// Write puts a file in the workspace.
func (w *world) Write(name string, data []byte) {
	w.t.Helper()
	path := filepath.Join(w.dir, name)
	check(w.t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(w.t, os.WriteFile(path, data, 0o644))
}

// Configure writes the user's config.
func (w *world) Configure(toml string) {
	w.t.Helper()
	check(w.t, os.WriteFile(filepath.Join(w.home, "config.toml"), []byte(toml), 0o600))
}

// Command is the binary in the workspace, not yet started.
func (w *world) Command(args ...string) *exec.Cmd {
	command := exec.Command(binary, args...)
	command.Dir, command.Env = w.dir, w.env
	return command
}

// process is the binary, running or ended.
type process struct {
	t              testing.TB
	command        *exec.Cmd
	Stdout, Stderr output
	ended          chan struct{}
}

type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Start runs the binary in the background, until the test ends at the latest.
func (w *world) Start(args ...string) *process {
	w.t.Helper()
	return start(w.t, w.Command(args...))
}

func start(t testing.TB, command *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, command: command, ended: make(chan struct{})}
	command.Stdout, command.Stderr = &p.Stdout, &p.Stderr
	check(t, command.Start())
	go func() {
		_ = command.Wait()
		close(p.ended)
	}()
	t.Cleanup(p.Kill)
	return p
}

// Run runs the binary, and requires it to succeed.
func (w *world) Run(args ...string) *process {
	w.t.Helper()
	return w.Start(args...).Exits(0)
}

// Exits waits for the end, and requires this exit code.
func (p *process) Exits(code int) *process {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.t.Fatalf("%q did not end\n%s%s", p.command.Args[1:], &p.Stdout, &p.Stderr)
	}
	if got := p.command.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("%q exited with %d, not %d\n%s%s", p.command.Args[1:], got, code, &p.Stdout, &p.Stderr)
	}
	return p
}

// Prints waits until stdout or stderr holds each of the texts.
func (p *process) Prints(texts ...string) *process {
	p.t.Helper()
	waitForText(p.t, func() string { return p.Stdout.String() + p.Stderr.String() }, texts...)
	return p
}

func (p *process) Signal(signal syscall.Signal) *process {
	_ = p.command.Process.Signal(signal)
	return p
}

// Kill is kill -9, and returns once the process has gone.
func (p *process) Kill() { <-p.Signal(syscall.SIGKILL).ended }

// Line is stdout's first line, once there is one.
func (p *process) Line() string {
	p.t.Helper()
	waitForText(p.t, p.Stdout.String, "\n")
	line, _, _ := strings.Cut(p.Stdout.String(), "\n")
	return line
}

// Events is the complete lines of --json so far.
func (p *process) Events() (events []transcript.Event) {
	p.t.Helper()
	for line := range strings.Lines(p.Stdout.String()) {
		if strings.HasSuffix(line, "\n") {
			events = append(events, decode[transcript.Event](p.t, line))
		}
	}
	return events
}

// Result is the last event of --json.
func (p *process) Result() transcript.Result {
	p.t.Helper()
	events := p.Events()
	return events[len(events)-1].Body.(transcript.Result)
}

// Sessions is the IDs that `agent sessions list` gives.
func (w *world) Sessions(flags ...string) (ids []string) {
	w.t.Helper()
	for _, s := range decode[[]struct{ ID string }](w.t, w.Run(append([]string{"sessions", "list", "--json"}, flags...)...).Stdout.String()) {
		ids = append(ids, s.ID)
	}
	return ids
}

// Journal is every event of a session.
func (w *world) Journal(id string) []transcript.Event {
	w.t.Helper()
	return decode[struct{ Events []transcript.Event }](w.t, w.Run("sessions", "show", id, "--json").Stdout.String()).Events
}

// only picks the bodies of one type.
func only[B transcript.Body](events []transcript.Event) (bodies []B) {
	for _, e := range events {
		if body, ok := e.Body.(B); ok {
			bodies = append(bodies, body)
		}
	}
	return bodies
}

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.300q", err, text)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, not %v", what, got, want)
	}
}

// eventually waits until complaint returns "", and fails with the last one if it never does.
func eventually(t testing.TB, complaint func() string) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		last := complaint()
		if last == "" {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal(last)
		}
	}
}

func waitForText(t testing.TB, read func() string, texts ...string) {
	t.Helper()
	eventually(t, func() string {
		all := read()
		for _, text := range texts {
			if !strings.Contains(all, text) {
				return fmt.Sprintf("no %q in:\n%s", text, all)
			}
		}
		return ""
	})
}

var portsTried atomic.Int32

// listenOnOwnPort listens on a port that no other test gets once the listener is closed.
// It is below those that the system hands out.
func listenOnOwnPort(t testing.TB) (listener net.Listener, port int) {
	t.Helper()
	const lowest, count = 11_000, 5000
	for range count {
		port = lowest + (37*os.Getpid()+int(portsTried.Add(1)))%count
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			return listener, port
		}
	}
	t.Fatal("no port is free")
	return nil, 0
}

// picture is a PNG that its width identifies.
func picture(width int) []byte {
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, image.NewGray(image.Rect(0, 0, width, 20)))
	return encoded.Bytes()
}

// args are a tool's arguments.
type args = map[string]any
