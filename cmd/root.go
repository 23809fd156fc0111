// Package cmd holds the commands, and is the only place where the parts are
// wired together.
package cmd

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"agent/internal/config"
	"agent/internal/transcript"
)

// version is set by `just dist`.
var version string

// globals are the streams and the flags that every command has.
type globals struct {
	stdin          *os.File
	stdout, stderr io.Writer

	model, effort, profile, workspace string
}

// Execute runs the command line and returns the exit code.
func Execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A closed pipe must be an error to handle, not a death that leaves tools running.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	g := &globals{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	err := newRoot(g).ExecuteContext(ctx)
	if err != nil && !quiet(err) {
		g.note("agent: %v", err)
	}
	return exitCode(err)
}

func newRoot(g *globals) *cobra.Command {
	root := newTUI(g)
	root.Version = buildVersion()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(func(c *cobra.Command, err error) error {
		return usage(fmt.Errorf("%w: see `%s --help`", err, c.CommandPath()))
	})
	flags := root.PersistentFlags()
	flags.StringVarP(&g.model, "model", "m", "", "the model, as `PROVIDER/MODEL`")
	flags.StringVar(&g.effort, "effort", "", "how much the model reasons: `LEVEL` is off, low, medium, high or max")
	flags.StringVar(&g.profile, "profile", "", "the profile `NAME`: build, reviewer or your own")
	flags.StringVarP(&g.workspace, "workspace", "C", ".", "work in `DIR`")
	root.PersistentPreRun = func(*cobra.Command, []string) { g.effort = config.CleanEffort(g.effort) }
	root.AddCommand(newSend(g), newCompanion(g), newSessions(g), newGuest(g), newLogin(g), newModels(g), newTrust(g), newDoctor(g), newCheckFile(g), newDemoRender())
	g.addCompletions(root)
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return strings.Trim(info.Main.Version, "()")
	}
	return version
}

// arguments requires exactly the arguments that the command's usage line names.
func arguments(n int) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		if len(args) != n {
			return usage(fmt.Errorf("usage: %s", c.UseLine()))
		}
		return nil
	}
}

// exclusive refuses flags that contradict each other, given each one's name and
// whether it is set.
func exclusive(flags map[string]bool) error {
	var set []string
	for name, isSet := range flags {
		if isSet {
			set = append(set, name)
		}
	}
	if slices.Sort(set); len(set) > 1 {
		return usage(fmt.Errorf("%s do not go together", strings.Join(set, " and ")))
	}
	return nil
}

// note writes one line to stderr. It may hold outside text.
func (g *globals) note(format string, args ...any) {
	fmt.Fprintln(g.stderr, transcript.Line(fmt.Sprintf(format, args...)))
}
