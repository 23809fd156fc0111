package cmd

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"agent/internal/wire"
	"agent/store"
)

func newDoctor(g *globals) *cobra.Command {
	c := g.command("doctor", "Say what is configured and from where, and check every session file", g.doctor)
	c.Long = `Say what is configured and from where, contacting and starting nothing. Then
check every session of every workspace against its checksums.
A damaged file is named and left as it is. Sidecars, which listings read, are
rebuilt. The exit code is 1 if a session is damaged, and 2 if the config is.`
	return c
}

func (g *globals) doctor(ctx context.Context, a *app, _ []string) error {
	g.describe(a)
	report := g.report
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
