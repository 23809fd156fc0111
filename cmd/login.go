package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agent/internal/config"
	"agent/internal/model/catalogue"
	"agent/internal/transcript"
)

type loginOptions struct {
	*globals
	remove bool
}

func newLogin(g *globals) *cobra.Command {
	o := &loginOptions{globals: g}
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
				return usage(errors.New("a key is never an argument, as other users and the shell's history would see it: run `agent login PROVIDER`, and paste or pipe it in"))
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
	p, err := o.choose(ctx, c, name)
	if err != nil {
		return err
	}
	if o.remove {
		return o.logOut(c, p)
	}
	if p.URL == "" && p.Cloud == "" {
		return usage(cmp.Or(p.Problem, fmt.Errorf("a key for %s is stored for one server: set AGENT_BASE_URL first", p.Name)))
	}
	key, err := o.readKey(ctx, p)
	if err != nil {
		return err
	}
	path, err := c.StoreKey(p, key)
	if err != nil {
		return err
	}
	o.say("Stored the key for %s in %s.", p.Name, path)
	if p.HasKey() && p.KeyFrom == p.KeyEnv {
		o.say("%s is set, and beats it until you unset it.", p.KeyEnv)
	}
	if e, err := catalogue.Resolve(c, ""); err == nil && e.Provider == p.Name {
		o.say("Run `agent` to start with %s.", e.Name)
	} else {
		o.say("Run `agent -m %s/%s`, or set `model` in %s.", p.Name, cmp.Or(catalogue.Open(c.DataDir).Default(p.Name), "MODEL"), c.File)
	}
	return nil
}

// choose never repeats a wrong name, which may be a key in the wrong place.
func (o *loginOptions) choose(ctx context.Context, c *config.Config, name string) (_ config.Provider, err error) {
	providers := c.Providers()
	var names []string
	for _, p := range providers {
		names = append(names, p.Name)
	}
	if name == "" && o.interactive() {
		if name, err = o.ask(ctx, transcript.Line("Provider ("+strings.Join(names, ", ")+"):")); ctx.Err() != nil {
			return config.Provider{}, err
		}
	}
	i := slices.Index(names, name)
	if i < 0 {
		i = slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
	}
	if i < 0 {
		return config.Provider{}, usage(fmt.Errorf("use `agent login PROVIDER`, with one of %s", strings.Join(names, ", ")))
	}
	return providers[i], nil
}

func (o *loginOptions) logOut(c *config.Config, p config.Provider) error {
	switch existed, err := c.RemoveKey(p); {
	case err != nil:
		return err
	case existed:
		o.say("Removed the stored key for %s.", p.Name)
	default:
		o.say("No key is stored for %s.", p.Name)
	}
	if p.HasKey() && p.KeyFrom == p.KeyEnv {
		o.say("%s is still set.", p.KeyEnv)
	}
	return nil
}

// say writes one line to stdout. It may hold outside text.
func (g *globals) say(format string, args ...any) {
	fmt.Fprintln(g.stdout, transcript.Line(fmt.Sprintf(format, args...)))
}
