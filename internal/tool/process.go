package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"agent/internal/crash"
	"agent/internal/sandbox"
)

const (
	// stopGrace is how long a command has to clean up before it is killed.
	stopGrace = 500 * time.Millisecond
	// outputGrace is how long output may keep coming after the shell has ended.
	outputGrace = 200 * time.Millisecond
)

// nonInteractiveEnv keeps programs from waiting for a person. With an editor that changes nothing, "git rebase
// --continue" proceeds and a bare "git commit" aborts.
var nonInteractiveEnv = []string{
	"PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "MANPAGER=cat",
	"EDITOR=true", "VISUAL=true", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
	"GIT_TERMINAL_PROMPT=0", "TERM=dumb", "NO_COLOR=1",
}

// CommandEnviron returns the environment of a command that runs in workspace.
func CommandEnviron(environ []string, workspace string) []string {
	return slices.Concat(environ, nonInteractiveEnv, []string{"PWD=" + workspace})
}

// process is a shell that has started, in the sandbox or outside it.
type process struct {
	// wait waits for the shell itself. If that exits with a code other than zero, the error is an exitError.
	wait func() error
	// finish kills every process that the shell has left.
	finish func() sandbox.Report
}

// starter starts a program whose stdout and stderr are both output. The program is stopped when ctx is done.
type starter func(ctx context.Context, args []string, output *os.File) (process, error)

func (env Env) startUnconfined(ctx context.Context, args []string, output *os.File) (process, error) {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env = env.Workspace, CommandEnviron(env.Environ, env.Workspace)
	cmd.Stdout, cmd.Stderr = output, output
	cmd.WaitDelay = stopGrace
	kill, err := StartGroup(cmd)
	return process{
		wait: func() error {
			switch err := cmd.Wait(); {
			case err == nil:
				return nil
			case cmd.ProcessState != nil && cmd.ProcessState.ExitCode() > 0:
				return exitError(cmd.ProcessState.ExitCode())
			default:
				return fmt.Errorf("the command ended with %w", err)
			}
		},
		finish: func() sandbox.Report { return sandbox.Report{Leftovers: kill()} },
	}, err
}

// runCommand runs command until it exits or ctx is done, and then kills every process that it started.
func (env Env) runCommand(ctx context.Context, start starter, command string, out io.Writer) (report sandbox.Report, err error) {
	shell, err := FindShell()
	if err != nil {
		return report, err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return report, err
	}
	defer r.Close()

	started, err := start(ctx, []string{shell, "-c", command}, w)
	w.Close()
	switch {
	case errors.Is(err, syscall.E2BIG):
		return report, errors.New("the command is too long; write it to a file and run that")
	case err != nil && ctx.Err() != nil:
		return report, context.Cause(ctx)
	case err != nil:
		// If the workspace cannot be entered, the system's error misleadingly names the shell.
		return report, fmt.Errorf("cannot start the command: %w", cmp.Or(env.checkWorkspace(), err))
	}

	drained := make(chan struct{})
	go func() {
		defer crash.Guard()
		defer close(drained)
		_, _ = io.Copy(out, r) // It fails only when r is closed below.
	}()
	drain := func(limit time.Duration) {
		select {
		case <-drained:
		case <-time.After(limit):
		}
	}
	err = started.wait()
	// The pipe may never reach its end: a background process holds it open, and a daemon even survives the kill.
	// So each wait for the output is limited.
	drain(outputGrace)
	report = started.finish()
	drain(stopGrace)
	r.Close()
	<-drained

	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return report, err
}

// FindShell returns the path of the shell that runs commands.
func FindShell() (string, error) {
	for _, name := range []string{"bash", "sh", "/bin/sh"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("neither bash nor sh is on the PATH")
}
