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
	"agent/internal/policy"
	"agent/internal/transcript"
)

// loadConfig reads the settings for the workspace, or for none in a demo. Every
// rule in the result is valid.
func (g *globals) loadConfig(demo bool) (c *config.Config, err error) {
	var workspace string
	if !demo {
		if workspace, err = resolveFolder(g.workspace); err != nil {
			return nil, usage(err)
		}
	}
	if c, err = config.Load(os.Getenv, workspace); err != nil {
		return nil, usage(err)
	}
	rules, err := c.Rules()
	for _, rule := range rules {
		if _, err := policy.New([]string{rule.Text}, nil); err != nil {
			return nil, usage(fmt.Errorf("%s: %w", rule.Origin, err))
		}
	}
	return c, usage(err)
}

// offerTrust asks about a workspace's file that does not count yet. Whatever the
// file holds, the agent can start without it.
func (o *tuiOptions) offerTrust(ctx context.Context) error {
	if o.demo || !o.interactive() || !isTerminal(o.stdout) {
		return nil
	}
	c, err := o.loadConfig(false)
	if err != nil || c.Workspace == nil || c.Workspace.Trusted || checkWorkspace(c) != nil {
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

// untrusted says why the workspace's file does not count, if there is such a file.
func untrusted(c *config.Config) []string {
	w := c.Workspace
	if w == nil || w.Trusted {
		return nil
	}
	if err := checkWorkspace(c); err != nil {
		return []string{fmt.Sprintf("The workspace's config is left out until it is mended and given `agent trust`: %v", err)}
	}
	why := "is not trusted"
	if w.Changed {
		why = "has changed since you trusted it"
	}
	return []string{fmt.Sprintf("%s %s, so it is left out: see `agent trust`", w.Path, why)}
}

func (g *globals) warnUntrusted(c *config.Config) {
	for _, warning := range untrusted(c) {
		g.note("agent: %s", warning)
	}
}

// checkWorkspace finds what would stop every command once the file is trusted.
func checkWorkspace(c *config.Config) error {
	permissions, profiles, err := c.CheckWorkspace()
	if err != nil {
		return err
	}
	if _, err = policy.New(slices.Concat(permissions.Allow, permissions.Deny), nil); err == nil {
		_, err = policy.NewProfiles(profiles)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.Workspace.Path, err)
	}
	return nil
}
