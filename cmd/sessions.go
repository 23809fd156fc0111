package cmd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"agent/internal/host"
	"agent/internal/wire"
)

func newSessions(g *globals) *cobra.Command {
	update := func(change func(args []string) wire.Change) action {
		return func(ctx context.Context, a *app, args []string) error {
			return a.host.Update(ctx, args[0], change(args))
		}
	}
	return group("sessions", "List, show, rename, trash, back up and salvage sessions",
		newSessionsList(g),
		newSessionsShow(g),
		newSessionsExport(g),
		g.command("rename ID TITLE", "Give a session a title",
			update(func(args []string) wire.Change { return wire.Change{Title: &args[1]} })),
		g.command("trash ID", "Hide a session and its media, until it is restored",
			update(func([]string) wire.Change { return wire.Change{Trashed: new(true)} })),
		g.command("restore ID", "Take a session out of the trash",
			update(func([]string) wire.Change { return wire.Change{Trashed: new(false)} })),
		newSessionsPurge(g),
		newSessionsPrune(g),
		newSessionsBackup(g),
		g.command("import FILE", "Add a backup to this workspace, and print its ID", g.importSession),
		newSessionsSalvage(g),
		newSessionsAdopt(g),
	)
}

// group is a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	c := &cobra.Command{
		Use: use, Short: short,
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usage(fmt.Errorf("there is no command %q: see `%s --help`", args[0], c.CommandPath()))
			}
			return c.Help()
		},
	}
	c.AddCommand(commands...)
	return c
}

// action is the body of a command that runs no model.
type action func(ctx context.Context, a *app, args []string) error

// command takes one argument for each word of use after the first.
func (g *globals) command(use, short string, do action) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: arguments(strings.Count(use, " ")),
		RunE: func(c *cobra.Command, args []string) error {
			return g.withApp(setup{kind: host.Headless}, func(a *app) error { return do(c.Context(), a, args) })
		},
	}
}

func newSessionsPurge(g *globals) *cobra.Command {
	var yes bool
	c := g.command("purge ID", "Delete a session and its media from the disk", func(ctx context.Context, a *app, args []string) error {
		if !yes {
			return usage(errors.New("purging cannot be undone: add --yes, or use `agent sessions trash`"))
		}
		return a.host.Purge(ctx, args[0])
	})
	c.Flags().BoolVar(&yes, "yes", false, "confirm")
	return c
}
