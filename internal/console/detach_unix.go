//go:build unix

package console

import (
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Detached returns the attributes of a process that has no terminal, and so outlives this one's.
func Detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// MoveToBackground does what Ctrl+Z and bg would do, so that the user's shell prompts again while this
// process goes on. It does nothing unless the process is the foreground job of a shell on that terminal.
func MoveToBackground(terminal any) {
	file, isFile := terminal.(*os.File)
	if !isFile {
		return
	}
	pid := os.Getpid()
	inForeground := func() bool {
		group, err := unix.IoctlGetInt(int(file.Fd()), unix.TIOCGPGRP)
		return err == nil && group == pid
	}
	if leader, _ := unix.Getsid(0); !inForeground() || leader == pid {
		return
	}
	// A stopped process cannot continue itself. The pause lets the shell see that it has stopped.
	waker := exec.Command("/bin/sh", "-c", `while sleep 0.2; kill -s CONT "$0"; do :; done`, strconv.Itoa(pid))
	waker.Dir, waker.Env, waker.SysProcAttr = "/", []string{"PATH=" + os.Getenv("PATH")}, Detached()
	if waker.Start() != nil {
		return
	}
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	// On a busy machine the shell can miss a stop, and then leaves the terminal to this process.
	const maxStops = 3
	for stops := 0; stops < maxStops && inForeground() && syscall.Kill(pid, syscall.SIGTSTP) == nil; stops++ {
		<-continued
		time.Sleep(50 * time.Millisecond) // If the waker came first, the stop has taken effect by the end of this.
	}
	_ = waker.Process.Kill()
	_ = waker.Wait() // The error only says that it was killed.
}
