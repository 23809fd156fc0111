package sandbox

import (
	"fmt"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"agent/internal/sandbox/network"
)

// A confiner starts confined commands in the helper process.
type confiner struct {
	network *network.Helper
	// agent is the agent's process ID, or 0 in a PID namespace.
	agent    int
	standIns standIns
}

func newConfiner() (*confiner, error) {
	// A thread of the helper shares a command's confinement for a moment, so only being undumpable keeps the command from
	// tracing the helper.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return nil, os.NewSyscallError("prctl", err)
	}
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, os.NewSyscallError("prctl", err)
	}
	unix.Close(executableFD)
	_ = os.WriteFile("/proc/self/comm", []byte("sandbox"), 0) // The name is only for people who list processes.
	link, err := network.Attach(os.NewFile(linkFD, "link"))
	return &confiner{network: link, agent: os.Getppid(), standIns: standIns{}}, err
}

// start confines a new thread, and starts the command from it.
func (c *confiner) start(spawn *spawnRequest, attributes *syscall.ProcAttr) started {
	answer := make(chan started)
	go func() {
		// The thread is never unlocked, so it ends with this goroutine.
		runtime.LockOSThread()
		if err := c.confineThread(spawn, attributes.Files); err != nil {
			answer <- started{Failure: err.Error()}
			return
		}
		answer <- forkExec(spawn.Program, spawn.Args, attributes)
	}()
	return <-answer
}

func (c *confiner) confineThread(spawn *spawnRequest, files []uintptr) error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	if err := c.confineFiles(spawn, files); err != nil {
		return err
	}
	// With no new privileges, even root gets no capability back by starting a program.
	var none [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
		return os.NewSyscallError("capset", err)
	}
	if err := installFilter(refusedCalls(spawn.Method, c.agent)); err != nil {
		return fmt.Errorf("seccomp: %w", err)
	}
	return c.network.Confine(spawn.Ticket)
}

func (c *confiner) confineFiles(spawn *spawnRequest, files []uintptr) error {
	if spawn.Method.Mechanism == Landlock {
		return restrictFiles(spawn.Method.LandlockABI, spawn.Layout, files)
	}
	if err := mountLayout(spawn.Layout, spawn.Additions, c.standIns); err != nil {
		return err
	}
	return separateFromOtherCommands(spawn.Method.LandlockABI)
}
