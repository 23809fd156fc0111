//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"agent/internal/e2e/need"
)

// terminal is the binary in a tmux server of its own.
type terminal struct {
	t            testing.TB
	tmux, socket string
	pid          int
}

// StartTUI runs `agent` and waits for its composer.
func (w *world) StartTUI(args ...string) *terminal {
	w.t.Helper()
	return w.InTerminal(args...).Sees("›")
}

// InTerminal runs the binary on an 80x24 terminal, which shows "[exit N]" after it.
func (w *world) InTerminal(args ...string) *terminal {
	w.t.Helper()
	return w.inTerminal(append([]string{binary}, args...)...)
}

func (w *world) inTerminal(command ...string) *terminal {
	w.t.Helper()
	tmux := need.Program(w.t, "tmux")
	dir, err := os.MkdirTemp("", "tmux-") // a test's own folder is too long for a socket
	check(w.t, err)
	term := &terminal{t: w.t, tmux: tmux, socket: filepath.Join(dir, "s")}
	w.t.Cleanup(func() {
		term.Close()
		_ = os.RemoveAll(dir)
	})
	pidFile := filepath.Join(dir, "pid")
	const shell = `sh -c 'echo $$ > "$0"; exec "$@"' "$0" "$@"; echo "[exit $?]"; exec cat`
	term.run(slices.Concat(
		[]string{"-f", os.DevNull, "new-session", "-d", "-x", "80", "-y", "24", "-c", w.dir, "env", "-i", "TERM=xterm-256color"},
		w.env, []string{"sh", "-c", shell, pidFile}, command)...)
	eventually(w.t, func() string {
		pid, _ := os.ReadFile(pidFile)
		if term.pid, err = strconv.Atoi(strings.TrimSpace(string(pid))); err != nil {
			return "the binary did not start"
		}
		return ""
	})
	return term
}

func (term *terminal) run(args ...string) string {
	term.t.Helper()
	output, err := exec.Command(term.tmux, append([]string{"-u", "-S", term.socket}, args...)...).CombinedOutput()
	if err != nil {
		term.t.Fatalf("tmux %q: %v: %s", args, err, output)
	}
	return string(output)
}

// Close is the user closing the window. It returns once the binary has ended.
func (term *terminal) Close() {
	term.t.Helper()
	_ = exec.Command(term.tmux, "-S", term.socket, "kill-server").Run()
	if term.pid != 0 {
		waitUntilGone(term.t, term.pid)
	}
}

// waitUntilGone counts a zombie as gone, since a container may have nobody to reap it.
func waitUntilGone(t testing.TB, pid int) {
	t.Helper()
	eventually(t, func() string {
		stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
		if syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ") {
			return "process " + strconv.Itoa(pid) + " is still running"
		}
		return ""
	})
}

func (term *terminal) Signal(signal syscall.Signal) *terminal {
	term.t.Helper()
	check(term.t, syscall.Kill(term.pid, signal))
	return term
}

func (term *terminal) Screen() string {
	term.t.Helper()
	return term.run("capture-pane", "-p", "-J")
}

// Sees waits until the screen shows all of the texts at once.
func (term *terminal) Sees(texts ...string) *terminal {
	term.t.Helper()
	term.ScreenWith(texts...)
	return term
}

// ScreenWith is Sees that returns the screen which had the texts. A second look may find a frame half drawn.
func (term *terminal) ScreenWith(texts ...string) (screen string) {
	term.t.Helper()
	waitForText(term.t, func() string {
		screen = term.Screen()
		return screen
	}, texts...)
	return screen
}

// SeesIdle is Sees once the run or the compaction has ended, which is later than its text shows. The draft must be empty.
func (term *terminal) SeesIdle(texts ...string) *terminal {
	term.t.Helper()
	return term.Sees(append(texts, "/help for keys")...)
}

// Lacks waits until the screen does not show the text.
func (term *terminal) Lacks(text string) *terminal {
	term.t.Helper()
	eventually(term.t, func() string {
		if screen := term.Screen(); strings.Contains(screen, text) {
			return "still " + strconv.Quote(text) + " in:\n" + screen
		}
		return ""
	})
	return term
}

// Press sends keys by their names in tmux, such as Enter, Escape and C-o.
func (term *terminal) Press(keys ...string) *terminal {
	term.t.Helper()
	term.run(append([]string{"send-keys"}, keys...)...)
	return term
}

func (term *terminal) Type(text string) *terminal {
	term.t.Helper()
	return term.Press("-l", "--", text)
}

func (term *terminal) Submit(text string) *terminal {
	term.t.Helper()
	return term.Type(text).Press("Enter")
}

func (term *terminal) Quit() *terminal {
	term.t.Helper()
	return term.Press("C-d").Sees("[exit 0]")
}

var link = regexp.MustCompile(`http://127\.0\.0\.1:\d+/#token=\S+`)

// Link is the companion's link, once two looks at the screen agree on it. A frame that is half drawn may cut the token.
func (term *terminal) Link() (found string) {
	term.t.Helper()
	eventually(term.t, func() string {
		earlier, screen := found, term.Screen()
		if found = link.FindString(screen); found == "" || found != earlier {
			return "no steady link in:\n" + screen
		}
		return ""
	})
	return found
}

type approval struct{ *terminal }

// Approval waits for a prompt that shows the texts and can be answered.
func (term *terminal) Approval(texts ...string) approval {
	term.t.Helper()
	return approval{term.Sees(append(texts, "[ Deny ]")...)}
}

func (a approval) Allow() *terminal {
	a.t.Helper()
	return a.Press("Right").Sees("[ Allow once ]").Press("Enter")
}

func (a approval) AllowForSession() *terminal {
	a.t.Helper()
	return a.Press("Right", "Right").Sees("[ This session ]").Press("Enter")
}

func (a approval) Deny() *terminal {
	a.t.Helper()
	return a.Press("Escape")
}
