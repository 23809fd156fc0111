package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

func newSessionsBackup(g *globals) *cobra.Command {
	var force bool
	c := g.command("backup ID FILE", "Copy a session, with its media, into one file", func(ctx context.Context, a *app, args []string) error {
		if _, err := os.Lstat(args[1]); err == nil && !force {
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

// copySession writes a snapshot to a new file in dir, and returns its path.
func (a *app) copySession(ctx context.Context, id, dir string) (string, error) {
	snapshot, err := a.host.Snapshot(ctx, id)
	if err != nil {
		return "", err
	}
	defer snapshot.Close()
	file, err := os.CreateTemp(dir, ".agent-backup-")
	if err != nil {
		return "", fmt.Errorf("cannot write in %s: %w", dir, errors.Unwrap(err))
	}
	_, err = io.Copy(file, snapshot)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

func (g *globals) importSession(ctx context.Context, a *app, args []string) error {
	file, err := os.Open(args[0])
	if err != nil {
		return usage(err)
	}
	defer file.Close()
	id, err := a.store.Import(file, func(copied string) error {
		if err := checkInChild(ctx, copied); err != nil {
			return usage(fmt.Errorf("nothing was imported: %s", strings.ReplaceAll(err.Error(), copied, args[0])))
		}
		return nil
	})
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(g.stdout, id)
	return err
}
