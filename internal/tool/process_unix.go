//go:build unix

package tool

import (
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
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	dismiss := watch(cmd.Process.Pid)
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

// avenge is signalSession for a shell, given the leader. A process's session is
// the fourth field after its name in /proc.
const avenge = `read _; leader=$1; kill -s KILL -- -$leader
for stat in /proc/[0-9]*/stat; do
	read -r line <$stat && set -- ${line##*) } && [ "$4" = $leader ] && kill -s KILL ${line%% *}
done`

// watch kills a session if this process dies first, however it dies: a
// small shell waits for the end of a pipe that only this process holds open.
// A command can run without that care, so a failure is not reported.
func watch(leader int) (dismiss func()) {
	watcher := exec.Command("/bin/sh", "-c", avenge, "sh", strconv.Itoa(leader))
	watcher.Dir, watcher.Env = "/", []string{}
	watcher.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if _, err := watcher.StdinPipe(); err != nil || watcher.Start() != nil {
		return func() {}
	}
	return func() {
		_ = watcher.Process.Kill()
		_ = watcher.Wait()
	}
}
