package tool

import (
	"context"
	"fmt"
	"os"
	"strings"

	"agent/internal/sandbox"
)

// Command is the command that an Action runs. The harness decides where it runs, and sets Sandbox before it calls Run.
type Command struct {
	// Unsandboxed says that the model asks to run it outside the sandbox.
	Unsandboxed bool
	// Background says that it is a job, and may outlive its call.
	Background bool
	// Sandbox is nil for a command that runs unconfined.
	Sandbox *Sandbox

	text string
}

// Sandbox says how one command is confined.
type Sandbox struct {
	Session  *sandbox.Session
	ReadOnly bool
	// AllowHost decides whether the command may reach host:port. The command's timeout stands still meanwhile.
	AllowHost func(ctx context.Context, address string) error
	// Advice tells the model what it can do if the sandbox has made the command fail.
	Advice string
}

// sandboxStarter returns the starter for a command that has a Sandbox. It keeps servers up to date, unless that is nil.
func (env Env) sandboxStarter(command *Command, timeout *Countdown, servers *serverList) starter {
	box := command.Sandbox
	return func(ctx context.Context, args []string, output *os.File) (process, error) {
		confined := sandbox.Command{
			Args: args, Dir: env.Workspace, Env: CommandEnviron(env.Environ, env.Workspace), Stdout: output, Stderr: output,
			ReadOnly: box.ReadOnly, Job: command.Background,
			AllowHost: func(ctx context.Context, address string) error {
				timeout.Pause()
				defer timeout.Resume()
				return box.AllowHost(ctx, address)
			},
		}
		if servers != nil {
			confined.OnServers = servers.set
		}
		started, err := box.Session.Start(ctx, confined)
		if err != nil {
			return process{}, err
		}
		if servers != nil {
			servers.follow(started.Servers)
		}
		return process{wait: func() error { return errorOfExit(started.Wait()) }, finish: started.Finish}, nil
	}
}

func errorOfExit(exit sandbox.Exit, err error) error {
	switch {
	case err != nil:
		return fmt.Errorf("the sandbox has ended: %w", err)
	case exit.Signal != 0:
		return fmt.Errorf("the command ended with signal: %s", exit.Signal)
	case exit.Code != 0:
		return exitError(exit.Code)
	}
	return nil
}

// note returns what the model is told of the sandbox's part in a command that has ended, or "". output is the end of
// what the command printed.
func (s *Sandbox) note(report sandbox.Report, output string, failed bool) string {
	explain := report.ExplainSuccess
	if failed {
		explain = report.Explain
	}
	note := strings.TrimSpace(strings.Join(report.PutBack, " ") + " " + explain(output))
	if note == "" {
		return ""
	}
	return Clip("Sandbox: "+note, maxSandboxNote) + " " + s.Advice
}

const (
	maxSandboxNote = 1500
	// explainedBytes is how much of the end of a command's output is searched for signs of the sandbox.
	explainedBytes = 64 << 10
)

// tailBuffer keeps at least the last explainedBytes that were written to it.
type tailBuffer struct{ data []byte }

func (t *tailBuffer) Write(p []byte) (int, error) {
	t.data = append(t.data, p...)
	if len(t.data) > 2*explainedBytes {
		t.data = append(t.data[:0], t.data[len(t.data)-explainedBytes:]...)
	}
	return len(p), nil
}
