package checkpoint

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"agent/internal/filelock"
)

const (
	shared    = filelock.Shared
	exclusive = filelock.Exclusive
)

// patience bounds the wait for the lock, whose holder may have been suspended.
const patience = time.Minute

var errLocked = errors.New("another agent process is using the checkpoints: try again when it has finished")

// tryLock locks all the stores in dir, until unlock is called or the process ends. It may return errLocked.
func tryLock(dir string, mode filelock.Mode) (unlock func(), err error) {
	return explainLock(filelock.Try(filepath.Join(dir, "lock"), mode))
}

// lock is like tryLock, but waits for the lock.
func lock(ctx context.Context, dir string, mode filelock.Mode) (unlock func(), err error) {
	return explainLock(filelock.Wait(ctx, filepath.Join(dir, "lock"), mode, patience))
}

func explainLock(unlock func(), err error) (func(), error) {
	if errors.Is(err, filelock.ErrHeld) {
		err = errLocked
	}
	return unlock, err
}
