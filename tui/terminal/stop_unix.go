//go:build unix

package terminal

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

// StopProcess stops the process group, as Ctrl+Z does in a terminal that is not raw,
// and returns once the process has been continued.
func StopProcess() error {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	if err := syscall.Kill(0, syscall.SIGTSTP); err != nil {
		return err
	}
	select {
	case <-continued:
	case <-time.After(time.Second): // the kernel does not stop a process that has no shell to continue it
	}
	return nil
}
