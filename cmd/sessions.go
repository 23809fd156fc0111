package cmd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"agent/internal/host"
	"agent/internal/media"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

func newSessions(g *globals) *cobra.Command {
	update := func(change func(args []string) wire.Change) action {
		return func(ctx context.Context, a *app, args []string) error {
			return a.host.Update(ctx, args[0], change(args))
		}
	}
	return group("sessions", "List, show, rename, trash and back up sessions",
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
			return g.with(setup{kind: host.Headless}, func(a *app) error { return do(c.Context(), a, args) })
		},
	}
}

func newSessionsList(g *globals) *cobra.Command {
	var trash, asJSON bool
	c := g.command("list", "List the workspace's sessions, the most recently used first", func(_ context.Context, a *app, _ []string) error {
		listed, err := a.host.Listings(trash)
		switch {
		case err != nil:
			return err
		case asJSON:
			return json.NewEncoder(g.stdout).Encode(listed)
		case len(listed) == 0 && trash:
			g.note("The trash is empty.")
			return nil
		case len(listed) == 0:
			g.note("There are no sessions in this workspace.")
			return nil
		}
		table := tabwriter.NewWriter(g.stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "ID\tUSED\tSIZE\tTITLE")
		for _, s := range listed {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", s.ID, humanize.Time(s.Used), media.Size(s.Size), transcript.Line(label(s)))
		}
		return table.Flush()
	})
	c.Flags().BoolVar(&trash, "trash", false, "list the trash instead")
	c.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return c
}

func label(s store.Listing) string {
	title := cmp.Or(s.Title, "(untitled)")
	if s.Connector != "" {
		title = fmt.Sprintf("[%s %s] %s", s.Connector, s.Conversation, title)
	}
	switch {
	case s.Damage != "":
		return s.Damage
	case s.Owner != "":
		return title + " (open)"
	}
	return title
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
