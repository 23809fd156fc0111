package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"agent/internal/config"
	"agent/internal/trust"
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
		return o.revokeTrust()
	}
	c, err := o.loadConfig()
	switch {
	case err != nil:
		return err
	case o.forget == "":
		return trust.Review(ctx, o.Console, c, o.yes)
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
