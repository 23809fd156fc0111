package cmd

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"agent/internal/config"
	"agent/internal/workspace"
)

type trustOptions struct {
	*globals
	yes, revoke bool
	forget      string
}

func newTrust(g *globals) *cobra.Command {
	o := &trustOptions{globals: g}
	c := &cobra.Command{
		Use:   "trust",
		Short: "Show the workspace's .agent/config.toml, and let it count",
		Long: `Show the workspace's .agent/config.toml, and let it count. It can allow commands,
start MCP servers and connectors, answer visitors and choose where prompts go.
Any change to it needs trust anew.`,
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
		return o.takeBack()
	}
	c, err := o.loadConfig()
	switch {
	case err != nil:
		return err
	case o.forget != "":
		return usage(c.Forget(o.forget))
	case c.Workspace == nil:
		return usage(errors.New("this workspace has no .agent/config.toml to trust"))
	}
	showWorkspaceFile(o.stdout, c)
	if err := workspace.CheckFile(c); err != nil {
		return usage(err)
	}
	if !o.yes && !c.Workspace.Trusted {
		if !o.interactive() || !isTerminal(o.stdout) {
			return usage(errors.New("nobody can be asked here: read the file, and run `agent trust --yes`"))
		}
		if agreed, err := o.askTrust(ctx, c.Workspace); err != nil {
			return err
		} else if !agreed {
			return errors.New("the file stays untrusted")
		}
	}
	if err := c.Trust(); err != nil {
		return err
	}
	o.note("Trusted until it changes. `agent trust --revoke` takes that back.")
	return nil
}

func (o *trustOptions) takeBack() error {
	dir, err := workspace.Resolve(o.workspace)
	if err != nil {
		return usage(err)
	}
	switch had, err := config.Revoke(os.Getenv, dir); {
	case err != nil:
		return err
	case had:
		o.note("The workspace's config is no longer trusted.")
	default:
		o.note("The workspace's config was not trusted.")
	}
	return nil
}
