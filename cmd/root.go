// Package cmd turns a command line into calls of the other packages, and their
// errors into an exit code. It is the only place where the engine is wired to a
// front end (app.go).
//
// A command is an options struct, a constructor that binds the flags to it, and a
// run method. It gets its streams, environment and folder from an invocation, never
// from package os, so a test can run it in process. newRoot lists the commands.
package cmd

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"agent/internal/backup"
	"agent/internal/config"
	"agent/internal/console"
	"agent/internal/host"
	"agent/internal/model/demo"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/workspace"
)

// version is set by `just dist`.
var version string

// The exit codes, besides 0.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitBlocked     = 3
	exitInterrupted = 130
)

// invocation is what every command is given.
type invocation struct {
	console.Console
	args []string
	env  workspace.Env
	// dir is the folder that relative paths start from. Empty means the process's own.
	dir string

	// setting and workspace hold the flags that every command has.
	setting   transcript.Setting
	workspace string
}

// Execute runs the process's command line and returns the exit code.
func Execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// SIGPIPE would kill the process and leave its tools running. Caught, it becomes a write error.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	inv := &invocation{Console: console.Console{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}, args: os.Args[1:], env: os.Environ()}
	return inv.execute(ctx)
}

func (inv *invocation) execute(ctx context.Context) int {
	err := newRoot(inv).ExecuteContext(ctx)
	if err != nil && !isSilent(err) {
		inv.Note("agent: %v", err)
	}
	return exitCode(err)
}

func newRoot(inv *invocation) *cobra.Command {
	root := newTUI(inv)
	root.SetArgs(inv.args)
	root.SetOut(inv.Out)
	root.SetErr(inv.Err)
	root.Version = buildVersion()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(func(c *cobra.Command, err error) error { return usage("%w: see `%s --help`", err, c.CommandPath()) })
	flags := root.PersistentFlags()
	flags.StringVarP(&inv.setting.Model, "model", "m", "", "the model, as `PROVIDER/MODEL`")
	flags.StringVar(&inv.setting.Effort, "effort", "", "how much the model reasons: `LEVEL` is off, low, medium, high or max")
	flags.StringVar(&inv.setting.Profile, "profile", "", "the profile `NAME`: build, reviewer or your own")
	flags.StringVarP(&inv.workspace, "workspace", "C", ".", "work in `DIR`")
	root.PersistentPreRun = func(*cobra.Command, []string) { inv.setting.Effort = config.CleanEffort(inv.setting.Effort) }
	root.AddCommand(newSend(inv), newCompanion(inv), newSessions(inv), newGuest(inv), newLogin(inv), newModels(inv), newTrust(inv), newDoctor(inv),
		newSandbox(inv), newACP(inv), newWorktrees(inv), newFinish(inv), newMCP(inv),
		// The demo's shell script runs demo-render, so that the demo needs nothing but this binary.
		hidden("demo-render CSV DIR", func(args []string) error { return demo.Render(args[0], args[1]) }),
		hidden(backup.CheckCommand+" PATH", func(args []string) error { return backup.ServeCheck(inv.Out, args[0]) }),
	)
	inv.addCompletions(root)
	yieldToPrompt(root, inv.args)
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return strings.Trim(info.Main.Version, "()")
	}
	return version
}

// path returns a path that the user typed, in a form that this process can open.
func (inv *invocation) path(name string) string {
	if inv.dir == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(inv.dir, name)
}

// usage returns an error for a mistake in the command line or the config.
func usage(format string, args ...any) error {
	return session.Errorf(session.BadRequest, format, args...)
}

// exitError is an error that brings its own exit code.
type exitError struct {
	error
	code int
}

// isSilent reports whether err needs no message: the user has interrupted the command,
// has been told already, or has closed stdout, as `head` does.
func isSilent(err error) bool {
	write, failed := errors.AsType[*fs.PathError](err)
	closed := failed && write.Path == os.Stdout.Name() && errors.Is(write, syscall.EPIPE)
	return closed || errors.Is(err, context.Canceled) || err.Error() == ""
}

func exitCode(err error) int {
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.code
	}
	if errors.Is(err, context.Canceled) {
		return exitInterrupted
	}
	switch host.Explain(err).Code {
	case session.BadRequest, session.NotFound, session.Conflict, session.TooLarge, session.Unsupported:
		return exitUsage
	default:
		return exitFailed
	}
}
