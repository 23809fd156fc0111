package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"agent/internal/transcript"
	"agent/store"
)

func newSessionsBackup(g *globals) *cobra.Command {
	var force bool
	c := g.command("backup ID FILE", "Copy a session, with its media, into one file", func(ctx context.Context, a *app, args []string) error {
		if stat, err := os.Lstat(args[1]); err == nil && !stat.Mode().IsRegular() {
			return usage(takenError{args[1], "plain file"})
		} else if err == nil && !force {
			return usage(fmt.Errorf("%s exists: choose another name, or add --force", args[1]))
		}
		copied, err := a.copySession(ctx, args[0], filepath.Dir(args[1]))
		if err != nil {
			return err
		}
		defer os.Remove(copied)
		return os.Rename(copied, args[1])
	})
	c.Flags().BoolVar(&force, "force", false, "replace FILE if it exists")
	return c
}

// copySession writes a snapshot to a new file in dir, and returns its path. It
// checks the copy, so that a damaged session never passes for a backup.
func (a *app) copySession(ctx context.Context, id, dir string) (string, error) {
	original, err := a.Store.Path(id)
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, ".agent-backup-")
	if err != nil {
		return "", fmt.Errorf("cannot write in %s: %w", dir, errors.Unwrap(err))
	}
	if err = errors.Join(a.host.Backup(ctx, id, file), file.Sync(), file.Close()); err == nil {
		err = checkInChild(ctx, file.Name(), original)
		store.NoteProblem(original, err)
	}
	if err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

func (g *globals) importSession(ctx context.Context, a *app, args []string) error {
	id, err := a.importBackup(ctx, args[0])
	if err != nil {
		return fmt.Errorf("nothing was imported: %w", cmp.Or(ctx.Err(), err))
	}
	_, err = fmt.Fprintln(g.stdout, id)
	return errors.Join(err, g.reviewImport(ctx, a, id))
}

func (a *app) importBackup(ctx context.Context, path string) (string, error) {
	const wanted = "give a file made by `agent sessions backup`"
	file, err := await(ctx, func() (*os.File, error) { return os.Open(path) })
	if err != nil {
		return "", usage(err)
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })() // which ends a read
	if stat, err := file.Stat(); err == nil && stat.IsDir() {
		return "", usage(fmt.Errorf("%s is a folder: %s", path, wanted))
	}
	return a.Store.Import(file, func(copied string) error {
		err := checkInChild(ctx, copied, path)
		if damaged, ok := errors.AsType[*store.DamagedError](err); ok {
			return usage(fmt.Errorf("%s is damaged or is no backup (%s): %s, or copy what can be read of it with `agent sessions salvage %s`",
				path, damaged.Cause, wanted, shellWord(path)))
		}
		return err
	})
}

// reviewImport tells the user what a backup, which anyone may have made, brings along.
func (g *globals) reviewImport(ctx context.Context, a *app, id string) error {
	setting, grants, err := a.host.ReviewImport(ctx, id)
	if setting != (transcript.Setting{}) {
		g.note("The session has a setting of its own. %s", setting.Notice())
	}
	if len(grants) > 0 {
		g.note("It allows these without asking, until you remove them in /permissions: %s", strings.Join(grants, ", "))
	}
	return err
}
