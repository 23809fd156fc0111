package checkpoint

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"
)

// lockMode says whether others may hold the lock at the same time.
type lockMode bool

const (
	shared    lockMode = false
	exclusive lockMode = true
)

// patience bounds the wait for the lock, whose holder may have been suspended.
const patience = time.Minute

var errLocked = errors.New("another agent process is using the checkpoints: try again when it has finished")

// tryLock locks all the stores in dir, until unlock is called or the process ends. It may return errLocked.
func tryLock(dir string, mode lockMode) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := lockFile(file, mode); err != nil {
		file.Close()
		return nil, err
	}
	return func() {
		unlockFile(file)
		file.Close()
	}, nil
}

// lock is like tryLock, but waits for the lock.
func lock(ctx context.Context, dir string, mode lockMode) (unlock func(), err error) {
	deadline := time.Now().Add(patience)
	for {
		unlock, err := tryLock(dir, mode)
		if !errors.Is(err, errLocked) || time.Now().After(deadline) {
			return unlock, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(5 * time.Millisecond):
		}
	}
}
