package cmd

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"agent/internal/config"
	"agent/internal/transcript"
	"agent/internal/workspace"
)

// offerTrust asks about a workspace's file that does not count yet. Whatever the
// file holds, the agent can start without it.
func (o *tuiOptions) offerTrust(ctx context.Context) error {
	if o.demo || !o.interactive() || !isTerminal(o.stdout) {
		return nil
	}
	c, err := o.loadConfig()
	if err != nil || c.Workspace == nil || c.Workspace.Trusted || workspace.CheckFile(c) != nil {
		return err
	}
	showWorkspaceFile(o.stderr, c)
	if agreed, err := o.askTrust(ctx, c.Workspace); !agreed {
		return err
	}
	return c.Trust()
}

// showWorkspaceFile marks each line, so that none can pass for the program's own.
// It then spells out what would let other people in.
func showWorkspaceFile(out io.Writer, c *config.Config) {
	w := c.Workspace
	fmt.Fprintln(out, transcript.Line(w.Path))
	for line := range strings.Lines(transcript.Exact(w.Text)) {
		fmt.Fprintln(out, "│", strings.TrimSuffix(line, "\n"))
	}
	routes, connectors := c.WorkspaceAdmits()
	for _, name := range slices.Sorted(maps.Keys(routes)) {
		fmt.Fprintf(out, "With --guest-port, visitors to the route %s reach %s.\n", name, transcript.Line(describeTarget(routes[name])))
	}
	for _, connector := range connectors {
		fmt.Fprintf(out, "It starts the connector %s, through which people outside reach the profile %s.\n", connector.Name, connector.Profile)
		if connector.Approvals {
			fmt.Fprintln(out, "Those people can approve its calls, in your place.")
		}
	}
}

// askTrust gives the file's length, as its start may have scrolled away.
func (g *globals) askTrust(ctx context.Context, w *config.WorkspaceFile) (bool, error) {
	if w.Changed {
		g.note("This file has changed since you trusted it.")
	}
	g.note("A workspace's config can run commands and choose where prompts go.")
	answer, _ := g.ask(ctx, fmt.Sprintf("Trust it (lines: %d)? [y/N]", strings.Count(strings.TrimSuffix(w.Text, "\n"), "\n")+1))
	return answer == "y" || answer == "yes", ctx.Err()
}

// loadConfig reads the workspace's config, for a command that needs no engine.
func (g *globals) loadConfig() (*config.Config, error) {
	dir, err := workspace.Resolve(g.workspace)
	if err != nil {
		return nil, err
	}
	return workspace.LoadConfig(dir, os.Environ())
}

func (g *globals) warnUntrusted(c *config.Config) {
	if warning := workspace.TrustWarning(c); warning != "" {
		g.note("agent: %s", warning)
	}
}
