package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

func newDoctor(g *globals) *cobra.Command {
	c := g.command("doctor", "Check the config and every session file, and rebuild listings", g.doctor)
	c.Long = `Check the config, and every session of every workspace against its checksums.
A damaged file is named and left as it is. Sidecars, which listings read, are
rebuilt. The exit code is 1 if a session is damaged, and 2 if the config is.`
	return c
}

func (g *globals) doctor(ctx context.Context, a *app, _ []string) error {
	report := func(topic, format string, args ...any) {
		fmt.Fprintf(g.stdout, "%-9s%s\n", topic, transcript.Line(fmt.Sprintf(format, args...)))
	}
	if _, err := os.Stat(a.config.File); err != nil {
		report("config", "%s (none yet)", a.config.File)
	} else {
		report("config", "%s", a.config.File)
	}
	if endpoint, err := a.config.Resolve(g.model); err != nil {
		report("model", "%v", err)
	} else {
		report("model", "%s at %s", endpoint.Name, endpoint.BaseURL)
	}
	report("data", "%s", a.config.DataDir)

	paths, err := a.store.Paths()
	if err != nil {
		return err
	}
	checked, problems, advice := 0, 0, "some sessions cannot be read"
	for _, path := range paths {
		mended, err := a.examine(ctx, path)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, store.ErrNotFound): // purged meanwhile
			continue
		case wire.Is(err, wire.Busy):
			report("skipped", "%v", err)
			continue
		case err != nil:
			problems++
			report("problem", "%v", err)
		case mended:
			report("rebuilt", "the sidecar of %s", store.IDOf(path))
		}
		if checked++; isDamage(err) {
			advice = "remove a damaged session with `agent sessions purge ID --yes`, and import its backup if you have one"
		}
	}
	report("sessions", "%d checked, %d with a problem", checked, problems)
	if problems > 0 {
		return errors.New(advice)
	}
	return nil
}

// examine checks a session's file or, if it is in use, a snapshot of it.
func (a *app) examine(ctx context.Context, path string) (mended bool, err error) {
	if err = checkInChild(ctx, path, path); err == nil {
		mended, err = store.Mend(path)
	}
	if !errors.Is(err, store.ErrLocked) {
		return mended, err
	}
	copied, err := a.copySession(ctx, store.IDOf(path), a.config.DataDir)
	if err != nil {
		return false, err
	}
	return false, os.Remove(copied)
}
