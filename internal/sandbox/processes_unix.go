//go:build linux || darwin

package sandbox

import (
	"time"

	"golang.org/x/sys/unix"
)

// A processInfo describes a process that has not ended.
type processInfo struct{ pid, parent, session int }

// membersOf returns the processes of a process session, and their descendants.
func membersOf(leader int) []int {
	return withDescendants(func(p processInfo) bool { return p.session == leader })
}

func descendantsOf(pid int) []int {
	return withDescendants(func(p processInfo) bool { return p.parent == pid })
}

func withDescendants(match func(processInfo) bool) (pids []int) {
	children := map[int][]int{}
	for _, p := range listProcesses() {
		if match(p) {
			pids = append(pids, p.pid)
		} else {
			children[p.parent] = append(children[p.parent], p.pid)
		}
	}
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children[pids[i]]...)
	}
	return pids
}

func signalAll(pids []int, signal unix.Signal) {
	for _, pid := range pids {
		_ = unix.Kill(pid, signal) // It may have ended meanwhile.
	}
}

// killTimeout bounds the wait for a process that does not die, such as one that waits for a disk.
const killTimeout = 2 * time.Second

// killAll kills the processes that list returns, until there are none. It reports whether there were any.
func killAll(list func() []int) (found bool) {
	awaitEnd(func() []int {
		pids := list()
		found = found || len(pids) > 0
		signalAll(pids, unix.SIGKILL)
		return pids
	}, killTimeout)
	return found
}

// awaitEnd waits until list returns no process, and reports whether that happened in time.
func awaitEnd(list func() []int, timeout time.Duration) bool {
	for deadline := time.Now().Add(timeout); len(list()) > 0; time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
