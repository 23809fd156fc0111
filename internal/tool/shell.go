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
	"strings"
	"syscall"
	"time"

	"agent/internal/crash"
	"agent/internal/policy"
	"agent/internal/transcript"
)

const shellSchema = `{"type":"object","properties":{
"command":{"type":"string"},
"timeout_seconds":{"type":"number","minimum":0,"maximum":86400,"description":"Default 120; none for a job"},
"background":{"type":"boolean","description":"Keep it running as a job"}
},"required":["command"],"additionalProperties":false}`

const (
	defaultTimeout = 120 * time.Second
	// stopGrace is how long a command has to clean up before it is killed.
	stopGrace = 500 * time.Millisecond
	// outputGrace is how long output may keep coming after the shell has ended.
	outputGrace = 200 * time.Millisecond
)

// maxCommandBytes is Linux's limit on one argument, including its final NUL. It also bounds the work of judging a
// command.
const maxCommandBytes = 128 << 10

// nonInteractiveEnv keeps programs from waiting for a person. With an editor that changes nothing, "git rebase
// --continue" proceeds and a bare "git commit" aborts.
var nonInteractiveEnv = []string{
	"PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "MANPAGER=cat",
	"EDITOR=true", "VISUAL=true", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
	"GIT_TERMINAL_PROMPT=0", "TERM=dumb", "NO_COLOR=1",
}

type shellArgs struct {
	Command    string  `json:"command"`
	Timeout    float64 `json:"timeout_seconds"`
	Background bool    `json:"background"`
}

// Shell returns the tool that runs a command, for the model or for the user.
func Shell(env Env) Tool {
	card := transcript.Display{Kind: transcript.CommandCard}
	return define(Tool{Name: "shell", Effects: Runs, Card: card}, shellSchema, env.shell)
}

func (env Env) shell(_ context.Context, call Call, args shellArgs) (*Action, error) {
	if strings.TrimSpace(args.Command) == "" {
		return nil, errors.New("the command is empty")
	}
	if len(args.Command) >= maxCommandBytes {
		return nil, errors.New("the command is too long, at 128 KiB or more; write it to a file, and run that")
	}
	if strings.Contains(args.Command, "\x00") {
		return nil, errors.New(`a command cannot hold a NUL byte; make one with printf '\0'`)
	}
	timeout := time.Duration(args.Timeout * float64(time.Second))
	action := &Action{
		Needs:   []policy.Access{{Tool: "shell", Subject: args.Command}},
		Preview: transcript.Preview{Title: "Run a command", Command: args.Command},
		Run: func(ctx context.Context) (Result, error) {
			out := &liveOutput{out: env.newOutput()}
			defer reportProgress(call.Progress, out.latest)()
			note, err := env.runFor(ctx, cmp.Or(timeout, defaultTimeout), args.Command, out)
			return commandResult(out.take(), note, err)
		},
	}
	if args.Background {
		if env.Jobs == nil {
			return nil, errors.New("no command can run in the background here; leave out background")
		}
		action.Preview.Title = "Run a command in the background"
		action.Run = func(ctx context.Context) (Result, error) {
			return env.startJob(ctx, call.Origin.Session, timeout, args.Command)
		}
	}
	return action, nil
}

// runFor is runCommand with a timeout, where zero means none. The note is to be appended to the output.
func (env Env) runFor(ctx context.Context, timeout time.Duration, command string, out io.Writer) (note string, err error) {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout,
			fmt.Errorf("timed out after %g s and was stopped; raise timeout_seconds if it needs longer", timeout.Seconds()))
		defer cancel()
	}
	env.prepareShowDir(command)
	leftovers, err := env.runCommand(ctx, command, out)
	if leftovers && ctx.Err() == nil {
		note = "Background processes were stopped when the command ended. To keep one running, set background and leave out the &."
	}
	return note, err
}

// commandResult returns the result of a command that has ended with err.
func commandResult(text, note string, err error) (Result, error) {
	text = addNote(text, note)
	if text == "" && err == nil {
		text = "(no output)"
	}
	return Result{Text: text, Details: exitDetails(err)}, err
}

// exitError is the error of a command that exited with a code other than zero.
type exitError int

func (code exitError) Error() string { return fmt.Sprint("exit code ", int(code)) }

// exitDetails holds the exit code of a command that ended with err, unless it was killed or never started.
func exitDetails(err error) transcript.Details {
	if code, exited := errors.AsType[exitError](err); exited || err == nil {
		return transcript.Details{ExitCode: new(int(code))}
	}
	return transcript.Details{}
}

// runCommand runs command until it exits or ctx is done, and then kills every process that it started. It reports
// whether any was left to kill.
func (env Env) runCommand(ctx context.Context, command string, out io.Writer) (leftovers bool, err error) {
	shell, err := findShell()
	if err != nil {
		return false, err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return false, err
	}
	defer r.Close()

	cmd := exec.CommandContext(ctx, shell, "-c", command)
	cmd.Dir = env.Workspace
	cmd.Env = slices.Concat(env.Environ, nonInteractiveEnv, []string{"PWD=" + env.Workspace})
	cmd.Stdout, cmd.Stderr = w, w
	cmd.WaitDelay = stopGrace
	kill, err := StartGroup(cmd)
	w.Close()
	switch {
	case errors.Is(err, syscall.E2BIG):
		return false, errors.New("the command is too long; write it to a file and run that")
	case err != nil && ctx.Err() != nil:
		return false, context.Cause(ctx)
	case err != nil:
		// If the workspace cannot be entered, the system's error misleadingly names the shell.
		return false, fmt.Errorf("cannot start the command: %w", cmp.Or(env.checkWorkspace(), err))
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
	err = cmd.Wait()
	// The pipe may never reach its end: a background process holds it open, and a daemon even survives the kill.
	// So each wait for the output is limited.
	drain(outputGrace)
	leftovers = kill()
	drain(stopGrace)
	r.Close()
	<-drained

	switch exit, ended := errors.AsType[*exec.ExitError](err); {
	case err != nil && ctx.Err() != nil:
		err = context.Cause(ctx)
	case ended && exit.Exited():
		err = exitError(exit.ExitCode())
	case err != nil:
		err = fmt.Errorf("the command ended with %w", err)
	}
	return leftovers, err
}

func findShell() (string, error) {
	for _, name := range []string{"bash", "sh", "/bin/sh"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("neither bash nor sh is on the PATH")
}
