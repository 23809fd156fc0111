//go:build unix

package tool

import (
	"fmt"
	"io"
	"io/fs"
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
	// The watchdog starts first, or the command would be unwatched for a moment.
	watchdog, stopWatchdog := startWatchdog()
	if err := cmd.Start(); err != nil {
		stopWatchdog()
		return nil, err
	}
	_, _ = fmt.Fprintln(watchdog, cmd.Process.Pid)
	return func() bool {
		defer stopWatchdog()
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

// watchdogScript does what signalSession does, in a shell. It reads the leader's ID, waits for its input to be
// closed, and then kills the session. In /proc/PID/stat, the session is the fourth field after the name.
const watchdogScript = `read leader || exit; read _; kill -s KILL -- -$leader
for stat in /proc/[0-9]*/stat; do
	read -r line <$stat && set -- ${line##*) } && [ "$4" = $leader ] && kill -s KILL ${line%% *}
done`

// startWatchdog starts a shell that kills a command's session if this process dies, however it dies. The shell
// waits for the end of a pipe that only this process holds open. The caller writes the ID of the session's leader
// to that pipe. A command can run without a watchdog, so a failure to start one is ignored.
func startWatchdog() (leader io.Writer, stopWatchdog func()) {
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript)
	watchdog.Dir, watchdog.Env = "/", []string{}
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	leader, err := watchdog.StdinPipe()
	if err != nil || watchdog.Start() != nil {
		return io.Discard, func() {}
	}
	return leader, func() {
		_ = watchdog.Process.Kill()
		_ = watchdog.Wait()
	}
}

// keepOwner gives f the owner and group of old, as far as this user may.
func keepOwner(f *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok && f.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = f.Chown(-1, int(stat.Gid))
	}
}

// linkCount is how many names a file has.
func linkCount(info fs.FileInfo) int {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return max(int(stat.Nlink), 1)
	}
	return 1
}
