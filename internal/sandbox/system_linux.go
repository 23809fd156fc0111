package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"agent/internal/sandbox/network"
)

// adoptsOrphans says that a process whose parent has ended becomes a child of the helper.
const adoptsOrphans = true

// systemFolders hold the programs that the system's package managers install.
var systemFolders = []string{"/usr", "/bin", "/sbin", "/nix/store", "/gnu/store", "/run/wrappers"}

// candidates returns the mechanisms to try, the best first.
func candidates() []candidate {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		return []candidate{{method{Mechanism: Landlock}, errors.New("the sandbox needs an x86-64 or ARM64 processor")}}
	}
	abi := landlockABI()
	var noLandlock error
	if abi == 0 {
		noLandlock = errors.New("this kernel does not have it enabled")
	}
	bwrap, noBwrap := findBubblewrap()
	return []candidate{{method{Bubblewrap, bwrap, abi}, noBwrap}, {method{Mechanism: Landlock, LandlockABI: abi}, noLandlock}}
}

// findBubblewrap returns the bwrap on the PATH. It runs unconfined, so it must lie where no command can have put it.
func findBubblewrap() (string, error) {
	path, err := exec.LookPath("bwrap")
	if err != nil {
		return "", errors.New("bwrap is not on the PATH")
	}
	path = resolve(path)
	workingDir, _ := os.Getwd()
	isInWorkspace := workingDir != "/" && isWithin(resolve(workingDir), path)
	if !isInWorkspace && (isWithinAny(systemFolders, path) || os.Geteuid() != 0 && belongsToRoot(path)) {
		return path, nil
	}
	return "", fmt.Errorf("%s is not used, because it lies outside the system's folders, where a command could have put it", path)
}

// belongsToRoot reports whether root owns a path and each folder above it.
func belongsToRoot(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Sys().(*syscall.Stat_t).Uid == 0 && (path == "/" || belongsToRoot(filepath.Dir(path)))
}

// helperCommand returns the command that starts the helper, and the agent's end of the network's link to it. The
// command's ExtraFiles start with control.
func helperCommand(method method, temp string, control *os.File) (*exec.Cmd, *os.File, error) {
	// The descriptor leads to this very binary, even after an upgrade has replaced the file.
	executable, err := os.Open("/proc/self/exe")
	if err != nil {
		return nil, nil, err
	}
	link, theirLink, err := network.NewLink()
	if err != nil {
		executable.Close()
		return nil, nil, err
	}
	args := []string{"/proc/self/fd/" + strconv.Itoa(executableFD), helperArgument, temp}
	if method.Mechanism == Bubblewrap {
		// The helper sees all files, and uses its capabilities to mount less for each command.
		args = append([]string{
			method.Bwrap, "--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--as-pid-1",
			"--cap-drop", "ALL", "--cap-add", "CAP_SYS_ADMIN", "--cap-add", "CAP_DAC_READ_SEARCH",
			"--bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--",
		}, args...)
	}
	return &exec.Cmd{Path: args[0], Args: args, ExtraFiles: []*os.File{control, theirLink, executable}}, link, nil
}

// gaps returns what a mechanism cannot prevent.
func (m method) gaps() (gaps []string) {
	add := func(applies bool, gap string) {
		if applies {
			gaps = append(gaps, gap)
		}
	}
	if m.Mechanism == Bubblewrap {
		add(m.LandlockABI < 2, "A command can use the file access of a job that is running in the same session.")
		return gaps
	}
	add(true, "Changes to .git/hooks, .git/config and the other protected files are put back after a command, not prevented.")
	add(true, "A command that may write can also read the workspace's .env files and what deny rules cover there; their values are masked in its output.")
	add(true, "Commands can list the names in hidden folders, see your other processes and use /dev/shm. They cannot open a pseudo-terminal.")
	add(m.LandlockABI < 6, "Commands can send signals to your other processes.")
	add(m.LandlockABI < 2, "Commands cannot move or link a file from one folder to another, which some package managers need.")
	return gaps
}

func stampOf(info fs.FileInfo) stamp {
	stat := info.Sys().(*syscall.Stat_t)
	return stamp{fileID{uint64(stat.Dev), stat.Ino}, stat.Size, stat.Ctim.Nano()} //nolint:unconvert // Dev is narrower on some processors.
}

func listProcesses() (processes []processInfo) {
	entries, _ := os.ReadDir("/proc") // The sandbox cannot start without it.
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// After the name come the state, the parent, the group and the session, and as the 18th field the number of threads.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) < 18 || fields[0] == "Z" && fields[17] == "1" {
			continue
		}
		parent, _ := strconv.Atoi(fields[1])
		session, _ := strconv.Atoi(fields[3])
		processes = append(processes, processInfo{pid, parent, session})
	}
	return processes
}
