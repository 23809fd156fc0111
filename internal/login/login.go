// Package login stores and removes providers' keys, for `agent login`. It contacts nothing.
package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"agent/internal/config"
	"agent/internal/console"
	"agent/internal/model/catalogue"
	"agent/internal/session"
)

// Provider finds the provider that the user named, and asks for a name if there is none.
// Its error never repeats a wrong name, because that may be a key typed in the wrong place.
func Provider(ctx context.Context, con console.Console, c *config.Config, name string) (config.Provider, error) {
	names := strings.Join(c.ProviderNames(), ", ")
	if name == "" && con.Interactive() {
		answer, err := con.Ask(ctx, "Provider ("+names+"):")
		if ctx.Err() != nil {
			return config.Provider{}, err
		}
		name = strings.ToLower(answer)
	}
	p, err := c.Provider(name)
	if err != nil {
		return p, session.Errorf(session.BadRequest, "use `agent login PROVIDER`, with one of %s", names)
	}
	return p, nil
}

// Store reads a key for p and stores it. It then tells the user how to start with that provider.
func Store(ctx context.Context, con console.Console, c *config.Config, p config.Provider) error {
	if p.URL == "" && p.Cloud == "" {
		return session.Errorf(session.BadRequest, "%w", cmp.Or(p.Problem, fmt.Errorf("a key for %s is stored for one server: set AGENT_BASE_URL first", p.Name)))
	}
	key, err := readKey(ctx, con, p)
	if err != nil {
		return err
	}
	path, err := c.StoreKey(p, key)
	if err != nil {
		return err
	}
	con.Say("Stored the key for %s in %s.", p.Name, path)
	if p.HasKey() && p.KeyFrom == p.KeyEnv {
		con.Say("%s is set, and beats it until you unset it.", p.KeyEnv)
	}
	if e, err := catalogue.Resolve(c, ""); err == nil && e.Provider == p.Name {
		con.Say("Run `agent` to start with %s.", e.Name)
	} else {
		con.Say("Run `agent -m %s/%s`, or set `model` in %s.", p.Name, cmp.Or(catalogue.Open(c.DataDir).Default(p.Name), "MODEL"), c.File)
	}
	return nil
}

// Remove deletes p's stored key.
func Remove(con console.Console, c *config.Config, p config.Provider) error {
	switch existed, err := c.RemoveKey(p); {
	case err != nil:
		return err
	case existed:
		con.Say("Removed the stored key for %s.", p.Name)
	default:
		con.Say("No key is stored for %s.", p.Name)
	}
	if p.HasKey() && p.KeyFrom == p.KeyEnv {
		con.Say("%s is still set.", p.KeyEnv)
	}
	return nil
}

// readKey reads one line from a terminal without showing it, or else all of stdin.
func readKey(ctx context.Context, con console.Console, p config.Provider) (key string, err error) {
	if console.IsTerminal(con.In) {
		key, err = con.AskSecret(ctx, "Key for "+p.Name+" at "+p.URL+" (not shown): ")
	} else {
		key, err = console.Await(ctx, func() (string, error) { return config.ReadText(con.In, config.MaxKeySize) })
	}
	if errors.Is(err, config.ErrTooLong) {
		return "", session.Errorf(session.BadRequest, "nothing was stored: stdin is over 16 KiB, too long for a key")
	}
	if err != nil && !errors.Is(err, config.ErrNotUTF8) { // CleanKey has a better message for text that is not UTF-8.
		return "", err
	}
	key, err = config.CleanKey(key)
	if err != nil {
		return "", session.Errorf(session.BadRequest, "nothing was stored: %w", err)
	}
	return key, nil
}
