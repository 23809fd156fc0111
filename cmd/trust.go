package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agent/internal/config"
	"agent/internal/console"
	"agent/internal/transcript"
	"agent/internal/workspace"
)

type trustOptions struct {
	*invocation
	yes, revoke bool
	forget      string
}

func newTrust(inv *invocation) *cobra.Command {
	o := &trustOptions{invocation: inv}
	c := &cobra.Command{
		Use:   "trust",
		Short: "Show the workspace's .agent/config.toml, and let it count",
		Long: `Show the workspace's .agent/config.toml, and let it count. It can allow commands,
widen the sandbox, start MCP servers and connectors, answer visitors and choose
where prompts go. Any change to it needs trust anew.`,
		Example: `  agent trust
  agent trust --revoke
  agent trust --forget 'shell(go test *)'`,
		Args: arguments(0),
		RunE: func(c *cobra.Command, _ []string) error { return o.run(c.Context()) },
	}
	c.Flags().BoolVar(&o.yes, "yes", false, "trust it without asking")
	c.Flags().BoolVar(&o.revoke, "revoke", false, "take the trust back")
	c.Flags().StringVar(&o.forget, "forget", "", "remove an allow `RULE` that was saved for this workspace")
	return c
}

func (o *trustOptions) run(ctx context.Context) error {
	if err := exclusive(map[string]bool{"--yes": o.yes, "--revoke": o.revoke, "--forget": o.forget != ""}); err != nil {
		return err
	}
	if o.revoke {
		return o.revokeTrust()
	}
	c, err := o.loadConfig()
	switch {
	case err != nil:
		return err
	case o.forget == "":
		return o.review(ctx, c)
	}
	if err := c.Forget(o.forget); err != nil {
		return usage("%w", err)
	}
	return nil
}

// revokeTrust does not load the config, so that it works when a trusted file has a mistake.
func (o *trustOptions) revokeTrust() error {
	dir, err := workspace.Resolve(o.path(o.workspace))
	if err != nil {
		return err
	}
	switch had, err := config.Revoke(o.env.Get, dir); {
	case err != nil:
		return err
	case had:
		o.Note("The workspace's config is no longer trusted.")
	default:
		o.Note("The workspace's config was not trusted.")
	}
	return nil
}

// review shows the file, and trusts it if --yes is given or the user agrees.
func (o *trustOptions) review(ctx context.Context, c *config.Config) error {
	if c.Workspace == nil {
		return usage("this workspace has no .agent/config.toml to trust")
	}
	showWorkspaceFile(o.Out, c)
	if err := workspace.CheckFile(c); err != nil {
		return err
	}
	if !o.yes && !c.Workspace.Trusted {
		if !o.Interactive() || !console.IsTerminal(o.Out) {
			return usage("nobody can be asked here: read the file, and run `agent trust --yes`")
		}
		if !o.askTrust(ctx, c.Workspace) {
			return cmp.Or(ctx.Err(), errors.New("the file stays untrusted"))
		}
	}
	if err := c.Trust(); err != nil {
		return err
	}
	o.Note("Trusted until it changes. `agent trust --revoke` takes that back.")
	return nil
}

// offerTrust asks about a file that is not trusted yet, before the TUI starts. A refusal or a
// mistake in the file is no error, because the agent can start without the file.
func (inv *invocation) offerTrust(ctx context.Context) error {
	c, err := inv.loadConfig()
	if err != nil {
		return err
	}
	if c.Workspace == nil || c.Workspace.Trusted || workspace.CheckFile(c) != nil {
		return nil
	}
	showWorkspaceFile(inv.Err, c)
	if !inv.askTrust(ctx, c.Workspace) {
		return ctx.Err()
	}
	return c.Trust()
}

// showWorkspaceFile prints the file behind a bar, so that no line of it can pass for the
// program's own. It then spells out the settings that would let other people in.
func showWorkspaceFile(out io.Writer, c *config.Config) {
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

// askTrust gives the file's length in its question, because the file's start may have scrolled away.
func (inv *invocation) askTrust(ctx context.Context, file *config.WorkspaceFile) bool {
	if file.Changed {
		inv.Note("This file has changed since you trusted it.")
	}
	inv.Note("A workspace's config can run commands and choose where prompts go.")
	answer, _ := inv.Ask(ctx, fmt.Sprintf("Trust it (lines: %d)? [y/N]", strings.Count(strings.TrimSuffix(file.Text, "\n"), "\n")+1))
	return console.IsYes(answer) && ctx.Err() == nil
}
