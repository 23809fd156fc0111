//go:build unix

package tool

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"agent/internal/e2e/need"
)

// lifeline opens the FIFO "alive", once a command has opened it to write. It
// returns a function that waits until every process that holds it has ended.
func (b *bench) lifeline(start func()) (waitForAll func()) {
	b.must(syscall.Mkfifo(b.path("alive"), 0o600))
	start()
	fifo, err := os.Open(b.path("alive"))
	b.must(err)
	_, err = fifo.Read(make([]byte, 1))
	b.must(err)
	return func() {
		defer fifo.Close()
		_ = fifo.SetDeadline(time.Now().Add(20 * time.Second))
		if _, err := io.ReadAll(fifo); err != nil {
			b.Errorf("a process lives on: %v", err)
		}
	}
}

func TestShellRunsInTheWorkspace(t *testing.T) {
	t.Setenv("SOME_API_KEY", "dummy")
	b := newBench(t, nil)
	b.gives("shell", object{"command": "pwd; echo b >&2; echo c$SOME_API_KEY"}, b.env.Workspace+"\nb\nc\n")
	b.gives("shell", object{"command": "true"}, "(no output)")
	if action := b.prepared("shell", object{"command": "ls\r"}); action.Preview.Command != "ls\r" || action.Needs[0].Subject != "ls\r" {
		t.Errorf("prepared %+v", action)
	}
	if result, err := b.call("shell", object{"command": "echo so far; exit 3"}); fmt.Sprint(err) != "exit code 3" || result.Text != "so far\n" {
		t.Errorf("got %q, %v", result.Text, err)
	}
	b.fails("shell", object{"command": "kill -KILL $$"}, "killed")
	b.fails("shell", object{"command": " "}, "empty")
	b.fails("shell", object{"command": "a\x00"}, "NUL")
	b.fails("shell", object{"command": ": " + strings.Repeat("x", 3<<20)}, "too long")
	b.fails("shell", object{"command": strings.Repeat("( ", 64<<10)}, "128 KiB")
}

func TestATimeoutThatEndsBeforeTheCommandStartsIsNamed(t *testing.T) {
	newBench(t, nil).fails("shell", object{"command": "sleep 300", "timeout_seconds": 1e-9}, "timed out")
}

func TestShellFallsBackToSh(t *testing.T) {
	b := newBench(t, nil)
	t.Setenv("PATH", t.TempDir())
	b.gives("shell", object{"command": "echo $0"}, "/bin/sh\n")
}

func TestShellWaitsForNobody(t *testing.T) {
	b := newBench(t, map[string]string{"a": ""})
	b.env.Environ = append(b.env.Environ, "EDITOR=sleep 300;:", "GIT_EDITOR=sleep 300;:", "PAGER=sleep 300")
	b.gives("shell", object{"command": "cat"}, "(no output)")
	b.fails("shell", object{"command": "cat /dev/tty"}, "exit code 1")
	need.Program(t, "git")
	b.text("shell", object{"command": "git init -q && git config user.name a && git config user.email a@example.com && git add a"})
	b.fails("shell", object{"command": "git commit"}, "exit code 1")
	b.says(b.text("shell", object{"command": "git commit -qm first && git log"}), "first")
}

func TestShellEndsEveryProcess(t *testing.T) {
	const stubborn = "exec 3>alive; trap '' TERM; echo hi; (sleep 300) & echo >&3; sleep 300"
	for name, c := range map[string]struct {
		args      object
		interrupt bool
		want      string
	}{
		"background": {object{"command": "exec 3>alive; sleep 300 & echo hi; echo >&3"}, false, "hi\n[Background processes were stopped"},
		"timeout":    {object{"command": stubborn, "timeout_seconds": 10}, false, "hi\ntimed out after 10 s"},
		"interrupt":  {object{"command": stubborn}, true, "hi\ncontext canceled"},
		"clean-up":   {object{"command": "exec 3>alive; trap 'echo tidy; exit 1' TERM; sleep 300 & echo >&3; wait"}, true, "tidy"},
		"own group":  {object{"command": "exec 3>alive; set -m; sleep 300 & echo >&3; wait"}, true, "context canceled"},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "own group" && runtime.GOOS != "linux" {
				t.Skip("a session's other groups are found through /proc")
			}
			t.Parallel()
			b := newBench(t, nil)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			action, done := b.prepared("shell", c.args), make(chan string)
			waitForAll := b.lifeline(func() {
				go func() {
					result, err := action.Run(ctx)
					done <- fmt.Sprint(result.Text, err)
				}()
			})
			if c.interrupt {
				cancel()
			}
			b.says(<-done, c.want)
			waitForAll()
		})
	}
}

func TestCommandsDieWithTheAgent(t *testing.T) {
	if dir := os.Getenv("TOOL_TEST_WORKSPACE"); dir != "" {
		env := Env{Workspace: dir, Environ: os.Environ()}
		// Output is read only once the command is watched, and this is more than a pipe holds.
		script := "head -c 2000000 /dev/zero; exec 3>alive; sleep 300 & "
		if runtime.GOOS == "linux" {
			script += "set -m; sleep 300 & " // in a process group of its own
		}
		_, err := env.runCommand(t.Context(), env.startUnconfined, script+"echo >&3; wait", io.Discard)
		t.Fatal("the command ended before this process was killed:", err)
	}
	b := newBench(t, nil)
	agent := exec.Command(os.Args[0], "-test.run=^TestCommandsDieWithTheAgent$")
	agent.Env = append([]string{"TOOL_TEST_WORKSPACE=" + b.env.Workspace}, b.env.Environ...)
	waitForAll := b.lifeline(func() { b.must(agent.Start()) })
	b.must(agent.Process.Kill())
	_ = agent.Wait()
	waitForAll()
}

func TestLongOutputIsCutAndSaved(t *testing.T) {
	b := newBench(t, nil)
	text := b.text("shell", object{"command": "seq 1 100000"})
	if !regexp.MustCompile(`^1\n2\n(\d+\n)+\[\d+ KiB of output is cut here.*\]\n(\d{5}\n)+100000\n$`).MatchString(text) {
		t.Fatalf("got %q", Clip(text, 200))
	}
	saved := regexp.MustCompile(`All of it is in (.*)\]`).FindStringSubmatch(text)[1]
	b.gives("shell", object{"command": "seq 1 100000 | cmp - '" + saved + "'"}, "(no output)")
	if needs := b.prepared("read", object{"path": saved}).Needs; len(needs) > 0 {
		t.Errorf("reading saved output needs %v", needs)
	}
	b.gives("grep", object{"pattern": "^50000$", "path": saved}, saved+":50000:50000\n")

	b.env.OutputDir = filepath.Join(saved, "impossible")
	b.says(b.text("shell", object{"command": "seq 1 100000"}), "could not be saved", "100000\n")
}

func TestHugeOutputTakesLittleMemory(t *testing.T) {
	b := newBench(t, nil)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	text := b.text("shell", object{"command": "printf start; head -c 100000000 /dev/zero; printf 'end\\377'"})
	runtime.ReadMemStats(&after)
	b.says(text, "start???", "95 MiB of output is cut", "The first 64 MiB is in", "???end?\n[Bytes that are not text")
	if used := after.TotalAlloc - before.TotalAlloc; used > 8<<20 {
		t.Errorf("allocated %d bytes", used)
	}
}

func TestOutputIsCutBetweenCharacters(t *testing.T) {
	for pad := range 4 {
		out := &output{dir: t.TempDir()}
		fmt.Fprint(out, "xxx"[:pad], strings.Repeat("😀", maxBody), "xxx"[:pad])
		if strings.Contains(out.finish(), "?") {
			t.Errorf("with %d more bytes, a character is cut", pad)
		}
	}
}

func TestPipesAndDevicesAreNeverOpened(t *testing.T) {
	b := newBench(t, nil)
	b.must(syscall.Mkfifo(b.path("pipe"), 0o600))
	b.must(syscall.Mkfifo(b.path(".gitignore"), 0o600))
	b.fails("read", object{"path": "pipe"}, "a pipe")
	b.fails("read", object{"path": "/dev/zero"}, "a device")
	b.fails("write", object{"path": "pipe", "content": ""}, "a pipe")
	b.fails("grep", object{"pattern": "x", "path": "pipe"}, "a pipe")
	b.says(b.text("grep", object{"pattern": "x"}), "No matches")
}
