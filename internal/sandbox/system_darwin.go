package sandbox

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// adoptsOrphans says that a process whose parent has ended becomes a child of the helper.
const adoptsOrphans = false

const sandboxExec = "/usr/bin/sandbox-exec"

// candidates returns the mechanisms to try.
func candidates() []candidate {
	_, err := os.Stat(sandboxExec)
	return []candidate{{method{Mechanism: Seatbelt}, err}}
}

// helperCommand returns the command that starts the helper. The network needs no link to it on this system.
func helperCommand(_ method, temp string, control *os.File) (*exec.Cmd, *os.File, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	cmd := exec.Command(executable, helperArgument, temp)
	cmd.ExtraFiles = []*os.File{control}
	return cmd, nil, nil
}

// gaps returns what the mechanism cannot prevent.
func (method) gaps() []string {
	return []string{
		"Commands can connect to every port of localhost, not only to the session's own servers.",
		"A process that detaches itself goes on running after its command, though still confined.",
	}
}

// A confiner starts confined commands in the helper process.
type confiner struct{}

func newConfiner() (*confiner, error) { return &confiner{}, nil }

func (*confiner) start(spawn *spawnRequest, attributes *syscall.ProcAttr) started {
	// A rule for a path that does not exist would keep `git init` from making it. The guard has those paths.
	maps.DeleteFunc(spawn.Layout, func(path string, access access) bool { return access == protected && !exists(path) })
	args := append([]string{sandboxExec, "-p", seatbeltProfile(spawn.Layout, spawn.Temp), "--", spawn.Program}, spawn.Args[1:]...)
	return forkExec(sandboxExec, args, attributes)
}

func stampOf(info fs.FileInfo) stamp {
	stat := info.Sys().(*syscall.Stat_t)
	return stamp{fileID{uint64(stat.Dev), stat.Ino}, stat.Size, stat.Ctimespec.Nano()}
}

// zombie is the state of a process that has ended.
const zombie = 5

func listProcesses() (processes []processInfo) {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // With no list, there is nothing to signal.
	for i := range all {
		pid := int(all[i].Proc.P_pid)
		if session, err := unix.Getsid(pid); err == nil && pid > 0 && all[i].Proc.P_stat != zombie {
			processes = append(processes, processInfo{pid, int(all[i].Eproc.Ppid), session})
		}
	}
	return processes
}
