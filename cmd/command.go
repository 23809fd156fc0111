package cmd

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agent/internal/config"
	"agent/internal/session"
	"agent/internal/workspace"
)

// action is the body of a command that needs the engine but runs no model.
type action func(ctx context.Context, a *app, args []string) error

// command returns a command that takes one argument for each word of use after the first.
func (inv *invocation) command(use, short string, run action) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: arguments(strings.Count(use, " ")),
		RunE: func(c *cobra.Command, args []string) error {
			return inv.withApp(setup{kind: session.Headless}, func(a *app) error { return run(c.Context(), a, args) })
		},
	}
}

// hidden returns a command that the binary runs for its own purposes, and that needs no config.
func hidden(use string, run func(args []string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Hidden: true, Args: arguments(strings.Count(use, " ")),
		RunE: func(_ *cobra.Command, args []string) error { return run(args) },
	}
}

// group returns a command that only holds other commands.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	c := &cobra.Command{
		Use: use, Short: short,
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usage("there is no command %q: see `%s --help`", args[0], c.CommandPath())
			}
			return c.Help()
		},
	}
	c.AddCommand(commands...)
	return c
}

// arguments requires exactly n arguments.
func arguments(n int) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		if len(args) != n {
			return usage("usage: %s", c.UseLine())
		}
		return nil
	}
}

// exclusive refuses flags that contradict each other. It takes each flag's name, and whether the flag is set.
func exclusive(flags map[string]bool) error {
	maps.DeleteFunc(flags, func(_ string, set bool) bool { return !set })
	if len(flags) > 1 {
		return usage("%s do not go together", strings.Join(slices.Sorted(maps.Keys(flags)), " and "))
	}
	return nil
}

// parseAge is time.ParseDuration with days and weeks, and without negative values.
func parseAge(text string) (age time.Duration, ok bool) {
	age, err := time.ParseDuration(text)
	for suffix, unit := range map[string]time.Duration{"d": 24 * time.Hour, "w": 7 * 24 * time.Hour} {
		if digits, found := strings.CutSuffix(text, suffix); found {
			var count uint64
			count, err = strconv.ParseUint(digits, 10, 13) // More than 13 bits of weeks would overflow.
			age = time.Duration(count) * unit
		}
	}
	return age, err == nil && age >= 0
}

// loadConfig reads the workspace's config, for a command that needs no engine.
func (inv *invocation) loadConfig() (*config.Config, error) {
	dir, err := workspace.Resolve(inv.path(inv.workspace))
	if err != nil {
		return nil, err
	}
	return workspace.LoadConfig(dir, inv.env)
}

func (inv *invocation) warnUntrusted(c *config.Config) {
	for _, warning := range workspace.Warnings(c) {
		inv.Note("agent: %s", warning)
	}
}
