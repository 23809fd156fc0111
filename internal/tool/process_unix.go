//go:build unix

package tool

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// StartGroup starts cmd in a session of its own, which has no terminal to open.
// Cancelling cmd asks the whole session to end. Kill must be called; it ends
// what remains, and reports whether anything did.
func StartGroup(cmd *exec.Cmd) (kill func() bool, err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error {
		signalSession(cmd.Process.Pid, unix.SIGTERM)
		return nil
	}
	// The watcher starts first, or the command would run unwatched meanwhile.
	watcher, dismiss := watch()
	if err := cmd.Start(); err != nil {
		dismiss()
		return nil, err
	}
	_, _ = fmt.Fprintln(watcher, cmd.Process.Pid)
	return func() bool {
		defer dismiss()
		return signalSession(cmd.Process.Pid, unix.SIGKILL)
	}, nil
}

// signalSession signals the leader's process group and, where /proc lists them,
// the session's other groups, such as the one that timeout(1) makes.
func signalSession(leader int, signal unix.Signal) (found bool) {
	found = unix.Kill(-leader, signal) == nil
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if session, err := unix.Getsid(pid); err != nil || session != leader {
			continue
		}
		if group, err := unix.Getpgid(pid); err == nil && group != leader {
			found = unix.Kill(pid, signal) == nil || found
		}
	}
	return found
}

// avenge is signalSession for a shell, which reads the leader and then waits for the
// end of its input. A process's session is the fourth field after its name in /proc.
const avenge = `read leader || exit; read _; kill -s KILL -- -$leader
for stat in /proc/[0-9]*/stat; do
	read -r line <$stat && set -- ${line##*) } && [ "$4" = $leader ] && kill -s KILL ${line%% *}
done`

// watch kills the session whose leader is written to it if this process dies first,
// however it dies: a small shell waits for the end of a pipe that only this process
// holds open. A command can run without that care, so a failure is not reported.
func watch() (leader io.Writer, dismiss func()) {
	watcher := exec.Command("/bin/sh", "-c", avenge)
	watcher.Dir, watcher.Env = "/", []string{}
	watcher.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	leader, err := watcher.StdinPipe()
	if err != nil || watcher.Start() != nil {
		return io.Discard, func() {}
	}
	return leader, func() {
		_ = watcher.Process.Kill()
		_ = watcher.Wait()
	}
}
