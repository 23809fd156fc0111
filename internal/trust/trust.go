// Package trust shows the user a workspace's own config file, and asks whether to trust it.
// The file is ignored until it is trusted, since it can run commands and choose where prompts go.
package trust

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"agent/internal/config"
	"agent/internal/console"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/workspace"
)

// Review is `agent trust`. It shows the file, and trusts it if yes is set or the user agrees.
func Review(ctx context.Context, con console.Console, c *config.Config, yes bool) error {
	if c.Workspace == nil {
		return session.Errorf(session.BadRequest, "this workspace has no .agent/config.toml to trust")
	}
	show(con.Out, c)
	if err := workspace.CheckFile(c); err != nil {
		return err
	}
	if !yes && !c.Workspace.Trusted {
		if !con.Interactive() || !console.IsTerminal(con.Out) {
			return session.Errorf(session.BadRequest, "nobody can be asked here: read the file, and run `agent trust --yes`")
		}
		if !ask(ctx, con, c.Workspace) {
			return cmp.Or(ctx.Err(), errors.New("the file stays untrusted"))
		}
	}
	if err := c.Trust(); err != nil {
		return err
	}
	con.Note("Trusted until it changes. `agent trust --revoke` takes that back.")
	return nil
}

// Offer asks about a file that is not trusted yet, before the TUI starts. A refusal or a
// mistake in the file is no error, because the agent can start without the file.
func Offer(ctx context.Context, con console.Console, c *config.Config) error {
	if c.Workspace == nil || c.Workspace.Trusted || workspace.CheckFile(c) != nil {
		return nil
	}
	show(con.Err, c)
	if !ask(ctx, con, c.Workspace) {
		return ctx.Err()
	}
	return c.Trust()
}

// show prints the file behind a bar, so that no line of it can pass for the program's own.
// It then spells out the settings that would let other people in.
func show(out io.Writer, c *config.Config) {
	fmt.Fprintln(out, transcript.Line(c.Workspace.Path))
	for line := range strings.Lines(transcript.Exact(c.Workspace.Text)) {
		fmt.Fprintln(out, "│", strings.TrimSuffix(line, "\n"))
	}
	routes, connectors := c.WorkspaceVisitors()
	for _, name := range slices.Sorted(maps.Keys(routes)) {
		fmt.Fprintf(out, "With --guest-port, visitors to the route %s reach %s.\n", name, transcript.Line(routes[name].String()))
	}
	for _, connector := range connectors {
		fmt.Fprintf(out, "It starts the connector %s, through which people outside reach the profile %s.\n", connector.Name, connector.Profile)
		if connector.Approvals {
			fmt.Fprintln(out, "Those people can approve its calls, in your place.")
		}
	}
}

// ask gives the file's length in its question, because the file's start may have scrolled away.
func ask(ctx context.Context, con console.Console, file *config.WorkspaceFile) bool {
	if file.Changed {
		con.Note("This file has changed since you trusted it.")
	}
	con.Note("A workspace's config can run commands and choose where prompts go.")
	answer, _ := con.Ask(ctx, fmt.Sprintf("Trust it (lines: %d)? [y/N]", strings.Count(strings.TrimSuffix(file.Text, "\n"), "\n")+1))
	return console.IsYes(answer) && ctx.Err() == nil
}
