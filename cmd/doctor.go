package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"agent/internal/wire"
	"agent/store"
)

func newDoctor(g *globals) *cobra.Command {
	c := g.command("doctor", "Say what is configured and from where, and check every session file", g.doctor)
	c.Long = `Say what is configured and from where, contacting and starting nothing. Then
check every session of every workspace against its checksums.
A file that is damaged, or is from a newer version, is named and left as it is.
So are the sessions whose workspace is gone. Sidecars, which listings read, are
rebuilt. The exit code is 1 if a session cannot be read, and 2 if the config cannot.`
	return c
}

func (g *globals) doctor(ctx context.Context, a *app, _ []string) error {
	g.describe(a)
	report := g.report
	paths, err := a.Store.Paths()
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
		checked++
		if store.ProblemOf(err).Damage != "" {
			advice = "some sessions are damaged: use `agent sessions salvage ID`, or import a backup"
		}
	}
	summary := fmt.Sprintf("%d checked, %d with a problem", checked, problems)
	if orphans := g.reportOrphans(a); orphans > 0 {
		summary += fmt.Sprintf(", %d whose workspace is gone", orphans)
	}
	report("sessions", "%s", summary)
	if problems > 0 {
		return errors.New(advice)
	}
	return nil
}

// reportOrphans names the sessions whose workspace is gone, and returns their number.
func (g *globals) reportOrphans(a *app) (count int) {
	for _, gone := range a.host.GoneWorkspaces() {
		g.report("orphaned", "%s. In the folder that took its place, run %s", describeGone(gone), adoptCommand(gone))
		for _, info := range gone.Sessions {
			g.report("", "%s  %s", info.ID, label(info.Listing()))
		}
		count += len(gone.Sessions)
	}
	return count
}

// examine checks a session's file or, if it is in use, a snapshot of it.
func (a *app) examine(ctx context.Context, path string) (mended bool, err error) {
	if err = checkInChild(ctx, path, path); err == nil {
		mended, err = store.Mend(path)
	}
	if !errors.Is(err, store.ErrLocked) {
		store.NoteProblem(path, err)
		return mended, err
	}
	copied, err := a.copySession(ctx, store.IDOf(path), a.Config.DataDir)
	if _, cannotWrite := errors.AsType[syscall.Errno](err); cannotWrite {
		copied, err = a.copySession(ctx, store.IDOf(path), os.TempDir())
	}
	if err != nil {
		return false, err
	}
	return false, os.Remove(copied)
}
