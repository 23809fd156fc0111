package backup

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"agent/store"
)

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
