//go:build unix

package browser

import (
	"os"
	"os/exec"
	"syscall"
)

// passPipes gives the browser its ends of the pipes, which it expects as descriptors 3 and 4.
func passPipes(cmd *exec.Cmd, commands, replies *os.File) error {
	cmd.ExtraFiles = []*os.File{commands, replies}
	return nil
}

// removeIfOrphaned starts a shell that removes the folder if this process dies before it calls cancel. The shell
// waits for the end of a pipe that only this process holds open. A failure to start it is ignored.
func removeIfOrphaned(folder string) (cancel func()) {
	shell := exec.Command("/bin/sh", "-c", `read _; sleep 1; rm -rf "$0"`, folder)
	shell.Dir, shell.Env = "/", []string{}
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if _, err := shell.StdinPipe(); err != nil || shell.Start() != nil {
		return func() {}
	}
	return func() {
		_ = shell.Process.Kill()
		_ = shell.Wait()
	}
}
