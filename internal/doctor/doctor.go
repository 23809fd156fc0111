// Package doctor writes the report of `agent doctor`: what is configured and from where, what
// the sandbox can do, and which session files cannot be read. It contacts no server and starts
// no MCP server or connector, and the report never holds any part of a secret.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"agent/internal/adopt"
	"agent/internal/backup"
	"agent/internal/console"
	"agent/internal/host"
	"agent/internal/plaintext"
	"agent/internal/session"
	"agent/internal/workspace"
	"agent/store"
)

type doctor struct {
	*workspace.Workspace
	console console.Console
	host    *host.Host
}

// Run writes the report to stdout. It returns an error if a session cannot be read.
func Run(ctx context.Context, con console.Console, w *workspace.Workspace, h *host.Host) error {
	d := doctor{w, con, h}
	d.reportFiles()
	d.reportSetting()
	d.reportProviders()
	d.reportRules()
	d.reportSandbox()
	d.reportBrowser()
	d.reportServers()
	d.reportSetup()
	return d.reportSessions(ctx)
}

// report writes one line, with its topic in a column of its own.
func (d doctor) report(topic, format string, args ...any) {
	d.console.Say("%-9s%s", topic, fmt.Sprintf(format, args...))
}

func (d doctor) reportSessions(ctx context.Context) error {
	paths, err := d.Store.Paths()
	if err != nil {
		return err
	}
	checked, problems, advice := 0, 0, "some sessions cannot be read"
	for _, path := range paths {
		rebuilt, err := d.check(ctx, path)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, store.ErrNotFound): // The session has been purged since it was listed.
			continue
		case session.Is(err, session.Busy):
			d.report("skipped", "%v", err)
			continue
		case err != nil:
			problems++
			d.report("problem", "%v", err)
		case rebuilt:
			d.report("rebuilt", "the sidecar of %s", store.IDOf(path))
		}
		checked++
		if store.ProblemOf(err).Damage != "" {
			advice = "some sessions are damaged: use `agent sessions salvage ID`, or import a backup"
		}
	}
	summary := fmt.Sprintf("%d checked, %d with a problem", checked, problems)
	if orphans := d.reportOrphans(); orphans > 0 {
		summary += fmt.Sprintf(", %d whose workspace is gone", orphans)
	}
	d.report("sessions", "%s", summary)
	if problems > 0 {
		return errors.New(advice)
	}
	return nil
}

// reportOrphans names the sessions whose workspace is gone, and returns their number.
func (d doctor) reportOrphans() (count int) {
	for _, gone := range d.host.GoneWorkspaces() {
		d.report("orphaned", "%s. In the folder that took its place, run %s", adopt.Describe(gone), adopt.Command(gone))
		for _, info := range gone.Sessions {
			d.report("", "%s  %s", info.ID, plaintext.Label(info))
		}
		count += len(gone.Sessions)
	}
	return count
}

// check checks a session's file, and rebuilds its sidecar if that is out of date.
// If the session is in use, it checks a temporary copy instead.
func (d doctor) check(ctx context.Context, path string) (rebuilt bool, err error) {
	err = backup.Check(ctx, path, path)
	if err == nil {
		rebuilt, err = store.Mend(path)
	}
	if !errors.Is(err, store.ErrLocked) {
		store.NoteProblem(path, err)
		return rebuilt, err
	}
	copied, err := backup.Copy(ctx, d.Store, d.host, store.IDOf(path), d.Config.DataDir)
	if _, cannotWrite := errors.AsType[syscall.Errno](err); cannotWrite {
		copied, err = backup.Copy(ctx, d.Store, d.host, store.IDOf(path), os.TempDir())
	}
	if err != nil {
		return false, err
	}
	return false, os.Remove(copied)
}
