// Package filelock lets processes take turns, through a lock on a file. A lock ends with its process.
package filelock

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"
)

// Mode says whether others may hold the lock at the same time.
type Mode bool

// The modes of a lock.
const (
	Shared    Mode = false
	Exclusive Mode = true
)

// ErrHeld means that someone else has the lock.
var ErrHeld = errors.New("the lock is held")

// Try takes the lock, or fails at once with ErrHeld. It creates the file and its folder if need be.
func Try(path string, mode Mode) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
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

// Wait is like Try, but waits for the lock. patience bounds the wait, since the holder may have been suspended.
func Wait(ctx context.Context, path string, mode Mode, patience time.Duration) (unlock func(), err error) {
	deadline := time.Now().Add(patience)
	for {
		unlock, err := Try(path, mode)
		if !errors.Is(err, ErrHeld) || time.Now().After(deadline) {
			return unlock, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(5 * time.Millisecond):
		}
	}
}
