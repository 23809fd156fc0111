// Package backup copies sessions into and out of single files, and checks such files.
//
// Every copy is checked before it is accepted. The check runs in a child process,
// because a damaged file can crash bbolt or make it loop.
package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"agent/internal/console"
	"agent/internal/host"
	"agent/internal/session"
	"agent/store"
)

// Write copies a session to path. It replaces a plain file if force is set, and never anything else.
func Write(ctx context.Context, st *store.Store, h *host.Host, id, path string, force bool) error {
	if stat, err := os.Lstat(path); err == nil && !stat.Mode().IsRegular() {
		return session.Errorf(session.BadRequest, "%s exists and is not a plain file: choose another name", path)
	} else if err == nil && !force {
		return session.Errorf(session.BadRequest, "%s exists: choose another name, or add --force", path)
	}
	copied, err := Copy(ctx, st, h, id, filepath.Dir(path))
	if err != nil {
		return err
	}
	defer os.Remove(copied)
	return os.Rename(copied, path)
}

// Copy writes a session to a new file in dir, checks that file, and returns its path.
func Copy(ctx context.Context, st *store.Store, h *host.Host, id, dir string) (string, error) {
	original, err := st.Path(id)
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, ".agent-backup-")
	if err != nil {
		return "", fmt.Errorf("cannot write in %s: %w", dir, errors.Unwrap(err))
	}
	err = errors.Join(h.Backup(ctx, id, file), file.Sync(), file.Close())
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

// CheckCommand is the hidden command of this binary that must call ServeCheck.
const CheckCommand = "check-file"

// checkTimeout limits the check of one file, since damage can make bbolt loop for ever.
const checkTimeout = 5 * time.Minute

// verdict carries store.Check's error from one process to another.
type verdict struct {
	Locked, Gone         bool
	Damage, Newer, Error string
}

// ServeCheck is the child's side of Check. It checks the file, and writes the verdict to out.
func ServeCheck(out io.Writer, path string) error {
	err := store.Check(path)
	v := verdict{Locked: errors.Is(err, store.ErrLocked), Gone: errors.Is(err, store.ErrNotFound)}
	if damaged, ok := errors.AsType[*store.DamagedError](err); ok {
		v.Damage = damaged.Cause
	} else if newer, ok := errors.AsType[*store.NewerError](err); ok {
		v.Newer = newer.Cause
	} else if err != nil {
		v.Error = err.Error()
	}
	return json.NewEncoder(out).Encode(v)
}

// Check runs store.Check on path in a child process. The file may be a copy of
// original, which is the path that errors name.
func Check(ctx context.Context, path, original string) error {
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	output, err := exec.CommandContext(limited, binary, CheckCommand, "--", path).Output()
	var v verdict
	if err == nil {
		err = json.Unmarshal(output, &v)
	}
	switch _, crashed := errors.AsType[*exec.ExitError](err); {
	case ctx.Err() != nil:
		return ctx.Err()
	case crashed:
		return &store.DamagedError{Path: original, Cause: "its structure is broken"}
	case v.Damage != "":
		return &store.DamagedError{Path: original, Cause: v.Damage}
	case v.Newer != "":
		return &store.NewerError{Path: original, Cause: v.Newer}
	case v.Locked:
		return store.ErrLocked
	case v.Gone:
		return store.ErrNotFound
	case v.Error != "":
		return errors.New(strings.ReplaceAll(v.Error, path, original))
	}
	return err
}
