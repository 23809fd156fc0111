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
		Short: "Show what the workspace's set-up grants and runs, and let it count",
		Long: `Show the workspace's .agent/config.toml, and let it count. It can allow commands,
widen the sandbox, run hooks, start MCP servers and connectors, answer visitors
and choose where prompts go. Any change to it needs trust anew.
The same goes for the allow rules, hooks and MCP servers in .claude/settings.json,
settings.local.json, .mcp.json, .cursor/mcp.json and .vscode/mcp.json.`,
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
	switch had, err := config.Revoke(o.env.Get, workspace.ConfigFolder(dir, o.env)); {
	case err != nil:
		return err
	case had:
		o.Note("The workspace's config is no longer trusted.")
	default:
		o.Note("The workspace's config was not trusted.")
	}
	return nil
}

// review shows what waits for trust, and trusts it if --yes is given or the user agrees.
func (o *trustOptions) review(ctx context.Context, c *config.Config) error {
	if c.Workspace == nil && len(c.Setup) == 0 {
		o.Notes(workspace.Warnings(c))
		return usage("this workspace has no .agent/config.toml to trust, and no other agent's file that grants or runs something")
	}
	lines := showSetup(o.Out, c)
	if c.Workspace != nil {
		if err := workspace.CheckFile(c); err != nil {
			return err
		}
	}
	waits := c.Workspace != nil && !c.Workspace.Trusted || slices.ContainsFunc(c.Setup, func(f config.SetupFile) bool { return !f.Trusted })
	if !o.yes && waits {
		if !o.Interactive() || !console.IsTerminal(o.Out) {
			return usage("nobody can be asked here: read the file, and run `agent trust --yes`")
		}
		if !console.IsYes(o.askTrust(ctx, c, lines)) {
			return cmp.Or(ctx.Err(), errors.New("the file stays untrusted"))
		}
	}
	if err := c.Trust(); err != nil {
		return err
	}
	o.Note("Trusted until it changes. `agent trust --revoke` takes that back.")
	return nil
}

// offerTrust asks one question about all that is not trusted yet, before the TUI starts. A refusal or a
// mistake in a file is no error, because the agent can start without the file.
func (inv *invocation) offerTrust(ctx context.Context) error {
	c, err := inv.loadConfig()
	if err != nil {
		return err
	}
	if err := inv.offerInherit(ctx, c); err != nil {
		return err
	}
	// What is left out of c here is not shown, and so must not be trusted by the answer.
	if c.Workspace != nil && (c.Workspace.Trusted || workspace.CheckFile(c) != nil) {
		c.Workspace = nil
	}
	c.Setup = slices.DeleteFunc(c.Setup, func(f config.SetupFile) bool { return f.Trusted || f.Declined })
	if c.Workspace == nil && len(c.Setup) == 0 {
		return nil
	}
	lines := showSetup(inv.Err, c)
	if c.Workspace == nil {
		inv.Note("Answer “never” not to be asked again until this changes.")
	}
	switch answer := inv.askTrust(ctx, c, lines); {
	case console.IsYes(answer):
		return c.Trust()
	case strings.EqualFold(answer, "never"):
		return c.Decline()
	}
	return ctx.Err()
}

// showSetup prints the workspace's own file and what other agents' files grant or run. It returns the number of their lines.
func showSetup(out io.Writer, c *config.Config) (lines int) {
	if c.Workspace != nil {
		showWorkspaceFile(out, c)
		lines = strings.Count(strings.TrimSuffix(c.Workspace.Text, "\n"), "\n") + 1
	}
	for _, file := range c.Setup {
		fmt.Fprintln(out, transcript.Line(file.Path))
		for _, grant := range file.Grants {
			// The later lines of a script are indented, so that none can pass for a grant of its own.
			text := strings.ReplaceAll(transcript.Exact(grant), "\n", "\n│     ")
			fmt.Fprintln(out, "│", text)
			lines += strings.Count(text, "\n") + 1
		}
	}
	return lines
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

// askTrust returns the user's answer. Its question gives the number of lines, because the first may have scrolled away.
func (inv *invocation) askTrust(ctx context.Context, c *config.Config, lines int) string {
	if c.Workspace != nil && c.Workspace.Changed {
		name := c.Workspace.Path
		if len(c.Setup) == 0 {
			name = "This file"
		}
		inv.Note("%s has changed since you trusted it.", name)
	}
	for _, file := range c.Setup {
		if file.Changed {
			inv.Note("%s has changed since you trusted it.", file.Path)
		}
	}
	if c.Workspace != nil {
		inv.Note("A workspace's config can run commands and choose where prompts go.")
	}
	if len(c.Setup) > 0 {
		inv.Note("Hooks and MCP servers run as you, outside the sandbox. Deny rules hold whatever you answer.")
	}
	answer, _ := inv.Ask(ctx, fmt.Sprintf("Trust it (lines: %d)? [y/N]", lines))
	if ctx.Err() != nil {
		return ""
	}
	return answer
}
