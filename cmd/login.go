package cmd

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agent/internal/config"
	"agent/internal/login"
)

type loginOptions struct {
	*invocation
	remove bool
}

func newLogin(inv *invocation) *cobra.Command {
	o := &loginOptions{invocation: inv}
	c := &cobra.Command{
		Use:   "login [PROVIDER]",
		Short: "Store a provider's key",
		Long: `Store a provider's key in a file that only you can read. The key is typed unseen,
or piped in. It is not tried: nothing is contacted. A key in the environment beats it.`,
		Example: `  agent login anthropic
  pass show openai | agent login openai
  agent login openai --remove`,
		ValidArgs: slices.Concat(config.Vendors, config.Clouds),
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 {
				return usage("a key is never an argument, as other users and the shell's history would see it: run `agent login PROVIDER`, and paste or pipe it in")
			}
			return nil
		},
		RunE: func(c *cobra.Command, args []string) error { return o.run(c.Context(), strings.Join(args, "")) },
	}
	c.Flags().BoolVar(&o.remove, "remove", false, "delete the stored key")
	return c
}

func (o *loginOptions) run(ctx context.Context, name string) error {
	c, err := o.loadConfig()
	if err != nil {
		return err
	}
	p, err := login.Provider(ctx, o.Console, c, name)
	if err != nil {
		return err
	}
	if o.remove {
		return login.Remove(o.Console, c, p)
	}
	return login.Store(ctx, o.Console, c, p)
}
