//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// mechanisms are the sandboxes of Linux, as `agent doctor` names them.
var mechanisms = []string{"bubblewrap", "Landlock"}

// underEachMechanism runs test in a new world for each mechanism that this machine has.
func underEachMechanism(t *testing.T, test func(t *testing.T, w *world)) {
	t.Parallel()
	for _, mechanism := range mechanisms {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			test(t, sandboxWorld(t, mechanism))
		})
	}
}

// sandboxWorld has the usual folders of a user, on a machine whose sandbox is mechanism. The test is skipped if the
// kernel or its security policy rules that mechanism out.
func sandboxWorld(t testing.TB, mechanism string) *world {
	t.Helper()
	w := newWorld(t, modeltest.Script{})
	w.env = append(w.env, "AGENT_HOME=", "XDG_CONFIG_HOME="+w.home+"/.config", "XDG_DATA_HOME="+w.home+"/.local/share")
	if mechanism == "Landlock" {
		w.breakBubblewrap()
	}
	if report := w.Run("doctor").Stdout.String(); !strings.Contains(report, "sandbox  "+mechanism) {
		t.Skipf("%s does not work here:\n%s", mechanism, report)
	}
	return w
}

// breakBubblewrap leaves the world with a bwrap that fails, as it does on Ubuntu 24.04 and in most containers.
func (w *world) breakBubblewrap() {
	w.t.Helper()
	dir := w.t.TempDir()
	check(w.t, os.Symlink("/bin/false", filepath.Join(dir, "bwrap")))
	w.env = append(w.env, "PATH="+dir+":"+os.Getenv("PATH"))
}

// StartWithNoSandbox is Start on a machine that has neither bubblewrap nor Landlock. The binary inherits a seccomp
// filter under which Landlock's first system call does not exist.
func (w *world) StartWithNoSandbox(args ...string) *process {
	w.t.Helper()
	w.breakBubblewrap()
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the number of the system call
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_LANDLOCK_CREATE_RULESET, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	started := make(chan *process, 1)
	go func() {
		defer close(started)
		runtime.LockOSThread() // The thread keeps its filter, so it has to end with this goroutine.
		program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
		if unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != nil {
			return
		}
		if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno == 0 {
			started <- w.Start(args...)
		}
	}()
	p := <-started
	if p == nil {
		w.t.Fatal("the binary cannot be started under a seccomp filter")
	}
	return p
}

// WillCall gives the world a model that makes the calls in one reply, and then ends its turn.
func (w *world) WillCall(calls ...modeltest.Call) *world {
	w.model = modeltest.Serve(w.t, modeltest.Then(modeltest.Step{Calls: calls}).Says("Done."))
	w.env = append(w.env, "AGENT_BASE_URL="+w.model.URL)
	return w
}

func commandCall(command string) modeltest.Call { return callOf("shell", args{"command": command}) }

// Send runs a turn with the flags and nobody to ask. It requires the exit code, and returns the calls' results.
func (w *world) Send(code int, flags ...string) []transcript.ToolResult {
	w.t.Helper()
	return only[transcript.ToolResult](w.Start(slices.Concat([]string{"send", "--json", "go"}, flags)...).Exits(code).Events())
}

// SucceedsInAuto requires a command to succeed in auto mode, and returns its output.
func (w *world) SucceedsInAuto(command string, flags ...string) string {
	w.t.Helper()
	results := w.WillCall(commandCall(command)).Send(0, append(flags, "--mode", "auto")...)
	endAs(w.t, results, transcript.CallOK)
	equal(w.t, "the command's sandbox", results[0].Details.Sandbox, transcript.Sandboxed)
	omits(w.t, results[0].Text, "[Sandbox:")
	return results[0].Text
}

// endAs requires the results to have these states.
func endAs(t testing.TB, results []transcript.ToolResult, states ...transcript.State) {
	t.Helper()
	equal(t, "the number of results", len(results), len(states))
	for i, result := range results {
		if result.State != states[i] {
			t.Fatalf("call %d is %s, not %s: %s", i, result.State, states[i], result.Text)
		}
	}
}

// serveFiles serves the files, by path, on a port of this machine.
// It returns the server's URL, and the flag that lets sandboxed commands reach it.
func serveFiles(t testing.TB, files map[string]string) (url, allow string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, found := files[r.URL.Path]
		if !found {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, content)
	}))
	t.Cleanup(server.Close)
	return server.URL, "--allow=network(" + server.Listener.Addr().String() + ")"
}
