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
	"agent/internal/console"
	"agent/internal/model/catalogue"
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
		Long: `Store a provider's key in the system's keychain or, where there is none, in a file
that only you can read. The key is typed unseen, or piped in. It is not tried: nothing
is contacted. A key in the environment beats it.`,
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
	p, err := o.provider(ctx, c, name)
	if err != nil {
		return err
	}
	if o.remove {
		return o.removeKey(c, p)
	}
	return o.store(ctx, c, p)
}

// provider finds the provider that the user named, and asks for a name if there is none.
// Its error never repeats a wrong name, because that may be a key typed in the wrong place.
func (o *loginOptions) provider(ctx context.Context, c *config.Config, name string) (config.Provider, error) {
	names := strings.Join(c.ProviderNames(), ", ")
	if name == "" && o.Interactive() {
		answer, err := o.Ask(ctx, "Provider ("+names+"):")
		if ctx.Err() != nil {
			return config.Provider{}, err
		}
		name = strings.ToLower(answer)
	}
	p, err := c.Provider(name)
	if err != nil {
		return p, usage("use `agent login PROVIDER`, with one of %s", names)
	}
	return p, nil
}

// store reads a key for p and stores it. It then tells the user how to start with that provider.
func (o *loginOptions) store(ctx context.Context, c *config.Config, p config.Provider) error {
	if p.URL == "" && p.Cloud == "" {
		return usage("%w", cmp.Or(p.Problem, fmt.Errorf("a key for %s is stored for one server: set AGENT_BASE_URL first", p.Name)))
	}
	key, err := o.readKey(ctx, p)
	if err != nil {
		return err
	}
	place, err := c.StoreKey(p, key)
	if err != nil {
		return err
	}
	o.Say("Stored the key for %s in %s.", p.Name, place.Name)
	o.noteRefusal(place)
	if p.HasKey() && p.KeyFrom == p.KeyEnv {
		o.Say("%s is set, and beats it until you unset it.", p.KeyEnv)
	}
	if e, err := catalogue.Resolve(c, ""); err == nil && e.Provider == p.Name {
		o.Say("Run `agent` to start with %s.", e.Name)
	} else {
		o.Say("Run `agent -m %s/%s`, or set `model` in %s.", p.Name, cmp.Or(catalogue.Open(c.DataDir).Default(p.Name), "MODEL"), c.File)
	}
	return nil
}

// noteRefusal says why a secret is in a file, although the system has a keychain.
func (inv *invocation) noteRefusal(place config.Place) {
	if place.Refusal != nil {
		inv.Note("agent: a file was used, since %v. Log in again to try the keychain once more.", place.Refusal)
	}
}

func (o *loginOptions) removeKey(c *config.Config, p config.Provider) error {
	switch existed, err := c.RemoveKey(p); {
	case err != nil:
		return err
	case existed:
		o.Say("Removed the stored key for %s.", p.Name)
	default:
		o.Say("No key is stored for %s.", p.Name)
	}
	if p.HasKey() && p.KeyFrom == p.KeyEnv {
		o.Say("%s is still set.", p.KeyEnv)
	}
	return nil
}

// readKey reads one line from a terminal without showing it, or else all of stdin.
func (o *loginOptions) readKey(ctx context.Context, p config.Provider) (key string, err error) {
	if console.IsTerminal(o.In) {
		key, err = o.AskSecret(ctx, "Key for "+p.Name+" at "+p.URL+" (not shown): ")
	} else {
		key, err = console.Await(ctx, func() (string, error) { return config.ReadText(o.In, config.MaxKeySize) })
	}
	if errors.Is(err, config.ErrTooLong) {
		return "", usage("nothing was stored: stdin is over 16 KiB, too long for a key")
	}
	if err != nil && !errors.Is(err, config.ErrNotUTF8) { // CleanKey has a better message for text that is not UTF-8.
		return "", err
	}
	key, err = config.CleanKey(key)
	if err != nil {
		return "", usage("nothing was stored: %w", err)
	}
	return key, nil
}
