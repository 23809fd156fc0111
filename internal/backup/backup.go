// Package backup copies sessions into and out of single files, and checks such files.
//
// Every copy is checked before it is accepted. The check runs in a child process,
// because a damaged file can crash bbolt or make it loop.
package backup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"agent/internal/console"
	"agent/internal/session"
	"agent/store"
)

// Source can copy a session into a file, whichever process owns the session.
type Source interface {
	Backup(ctx context.Context, id string, file *os.File) error
}

// Write copies a session to path. It replaces a plain file if force is set, and never anything else.
func Write(ctx context.Context, st *store.Store, source Source, id, path string, force bool) error {
	if stat, err := os.Lstat(path); err == nil && !stat.Mode().IsRegular() {
		return session.Errorf(session.BadRequest, "%s exists and is not a plain file: choose another name", path)
	} else if err == nil && !force {
		return session.Errorf(session.BadRequest, "%s exists: choose another name, or add --force", path)
	}
	copied, err := Copy(ctx, st, source, id, filepath.Dir(path))
	if err != nil {
		return err
	}
	defer os.Remove(copied)
	return os.Rename(copied, path)
}

// Copy writes a session to a new file in dir, checks that file, and returns its path.
func Copy(ctx context.Context, st *store.Store, source Source, id, dir string) (string, error) {
	original, err := st.Path(id)
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, ".agent-backup-")
	if err != nil {
		return "", fmt.Errorf("cannot write in %s: %w", dir, errors.Unwrap(err))
	}
	err = errors.Join(source.Backup(ctx, id, file), file.Sync(), file.Close())
	if err == nil {
		err = Check(ctx, file.Name(), original)
		store.NoteProblem(original, err)
	}
	if err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// Import adds the backup at path, which may be a pipe, to a store. It returns the session's ID.
func Import(ctx context.Context, st *store.Store, path string) (string, error) {
	const advice = "give a file made by `agent sessions backup`"
	file, err := console.Await(ctx, func() (*os.File, error) { return os.Open(path) })
	if err != nil {
		return "", session.Errorf(session.BadRequest, "%w", err)
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })() // Closing the file ends a read that is blocked.
	if stat, err := file.Stat(); err == nil && stat.IsDir() {
		return "", session.Errorf(session.BadRequest, "%s is a folder: %s", path, advice)
	}
	return st.Import(file, func(copied string) error {
		err := Check(ctx, copied, path)
		if damaged, ok := errors.AsType[*store.DamagedError](err); ok {
			return session.Errorf(session.BadRequest, "%s is damaged or is no backup (%s): %s, or copy what can be read of it with `agent sessions salvage %s`",
				path, damaged.Cause, advice, console.Quote(path))
		}
		return err
	})
}
