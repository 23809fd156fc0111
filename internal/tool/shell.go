package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"agent/internal/policy"
	"agent/internal/transcript"
)

const shellSchema = `{"type":"object","properties":{
"command":{"type":"string"},
"timeout_seconds":{"type":"number","minimum":0,"maximum":86400,"description":"Default 120; none for a job"},
"background":{"type":"boolean","description":"Keep it running as a job"},
"unsandboxed":{"type":"boolean","description":"Ask to leave the sandbox"},
"reason":{"type":"string","description":"For unsandboxed"}
},"required":["command"],"additionalProperties":false}`

const defaultTimeout = 120 * time.Second

// maxReasonBytes keeps the model's reason from pushing its command off the screen of an approval.
const maxReasonBytes = 500

// maxCommandBytes is Linux's limit on one argument, including its final NUL. It also bounds the work of judging a
// command.
const maxCommandBytes = 128 << 10

type shellArgs struct {
	Command     string  `json:"command"`
	Timeout     float64 `json:"timeout_seconds"`
	Background  bool    `json:"background"`
	Unsandboxed bool    `json:"unsandboxed"`
	Reason      string  `json:"reason"`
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
	if args.Unsandboxed && strings.TrimSpace(args.Reason) == "" {
		return nil, errors.New("unsandboxed needs a reason, which tells the user why the command must leave the sandbox")
	}
	timeout := time.Duration(args.Timeout * float64(time.Second))
	command := &Command{text: args.Command, Unsandboxed: args.Unsandboxed, Background: args.Background}
	action := &Action{
		Needs:   []policy.Access{{Tool: "shell", Subject: args.Command, Unsandboxed: args.Unsandboxed}},
		Preview: transcript.Preview{Title: "Run a command", Command: args.Command},
		Command: command,
		Run: func(ctx context.Context) (Result, error) {
			out := &liveOutput{out: env.newOutput()}
			defer reportProgress(call.Progress, out.latest)()
			note, err := env.runFor(ctx, cmp.Or(timeout, defaultTimeout), command, out, nil)
			return commandResult(out.take(), note, err)
		},
	}
	if args.Background {
		if env.Jobs == nil {
			return nil, errors.New("no command can run in the background here; leave out background")
		}
		action.Preview.Title = "Run a command in the background"
		action.Run = func(ctx context.Context) (Result, error) {
			return env.startJob(ctx, call.Origin.Session, timeout, command)
		}
	}
	if args.Unsandboxed {
		action.Preview.Title += " outside the sandbox"
		action.Preview.Text = Clip(transcript.Line(strings.TrimSpace(args.Reason)), maxReasonBytes)
	}
	return action, nil
}

// runFor is runCommand with a timeout, where zero means none. The note is to be appended to the output.
// If servers is not nil, it follows those that a sandboxed command starts.
func (env Env) runFor(ctx context.Context, timeout time.Duration, command *Command, out io.Writer, servers *serverList) (note string, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	countdown := StartCountdown(timeout, func() {
		cancel(fmt.Errorf("timed out after %g s and was stopped; raise timeout_seconds if it needs longer", timeout.Seconds()))
	})
	defer countdown.Stop()

	var tail tailBuffer
	start, box := env.startUnconfined, command.Sandbox
	if box != nil {
		start, out = env.sandboxStarter(command, countdown, servers), io.MultiWriter(out, &tail)
	}
	if box == nil || !box.ReadOnly {
		env.prepareShowDir(command.text)
	}
	report, err := env.runCommand(ctx, start, command.text, out)
	if box != nil {
		note = box.note(report, string(tail.data), err != nil)
	}
	if report.Leftovers && ctx.Err() == nil {
		note += " Background processes were stopped when the command ended. To keep one running, set background and leave out the &."
	}
	return strings.TrimSpace(note), err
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
