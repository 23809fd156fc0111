//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// tree is a process and its living descendants.
func tree(pid int) []int {
	pids := []int{pid}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			id, _ := strconv.Atoi(child)
			pids = append(pids, tree(id)...)
		}
	}
	return pids
}

func commandLine(pid int) string {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return string(line)
}

// treeCPU is the CPU time that a tree's processes have used so far.
func treeCPU(root int) (total time.Duration) {
	for _, pid := range tree(root) {
		var used unix.Timespec
		clock := int32(^pid<<3 | 2) // as clock_getcpuclockid(3) makes it
		if unix.ClockGettime(clock, &used) == nil {
			total += time.Duration(used.Nano())
		}
	}
	return total
}

// treeMiB adds up the peak resident memory of a tree's processes. The figure that
// comes with an exit status will not do: it starts from the parent's own.
func treeMiB(root int) (total float64) {
	for _, pid := range tree(root) {
		if pid != root && commandLine(pid) == commandLine(root) {
			continue // Until a child calls exec, it reports its parent's memory.
		}
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		var kib float64
		_, _ = fmt.Sscan(rest, &kib)
		total += kib / 1024
	}
	return total
}
