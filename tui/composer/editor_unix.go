//go:build unix

package composer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// runEditor runs editor, which is a shell command, on path. It makes the editor the
// terminal's foreground job, so that Ctrl+C signals the editor and not this process.
func runEditor(ctx context.Context, editor, path string, environ []string, onTerminal bool) (err error) {
	cmd := exec.Command("/bin/sh", "-c", "exec "+editor+` "$@"`, "sh", path)
	if _, err := os.Stat(editor); err == nil {
		cmd.Args = []string{"sh", "-c", `exec "$@"`, "sh", editor, path} // editor names a file, so its spaces do not separate arguments
	}
	cmd.Env, cmd.SysProcAttr = environ, &syscall.SysProcAttr{Setpgid: true}
	if onTerminal {
		var tty *os.File
		tty, err = os.OpenFile("/dev/tty", os.O_RDWR, 0)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, takeForeground(tty), tty.Close()) }()
		cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
		cmd.SysProcAttr.Foreground, cmd.SysProcAttr.Ctty = true, int(tty.Fd())
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	pid := cmd.Process.Pid
	_ = cmd.Process.Release() // Wait would not return for an editor that Ctrl+Z has stopped
	defer context.AfterFunc(ctx, func() { _ = syscall.Kill(-pid, syscall.SIGHUP) })()
	return awaitEditor(pid)
}

func awaitEditor(pid int) error {
	const notFound = 127
	for {
		var status syscall.WaitStatus
		switch _, err := syscall.Wait4(pid, &status, syscall.WUNTRACED, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return err
		case status.Stopped():
			_ = syscall.Kill(-pid, syscall.SIGCONT) // no shell knows this job, so the user could not resume it with fg
		case status.Signaled():
			return errors.New(status.Signal().String())
		case status.ExitStatus() == notFound:
			return errors.New("command not found")
		case status.ExitStatus() != 0:
			return fmt.Errorf("exit status %d", status.ExitStatus())
		default:
			return nil
		}
	}
}

// takeForeground makes our process group the terminal's foreground job again, by way
// of a child process. Doing it directly would stop this process with SIGTTOU, and a
// Go program that ignores that signal cannot restore its default handling.
func takeForeground(tty *os.File) error {
	cmd := exec.Command("/bin/sh", "-c", ":")
	cmd.SysProcAttr = &syscall.SysProcAttr{Foreground: true, Ctty: int(tty.Fd()), Pgid: syscall.Getpgrp()}
	return cmd.Run()
}
