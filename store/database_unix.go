//go:build unix

package store

import (
	"errors"
	"os"
	"syscall"
)

// initialMmapSize is large enough that most sessions never need a remap, which waits for every reader.
const initialMmapSize = 256 << 20

// unlockAndClose releases a file that bbolt panicked on while opening. Closing is not enough: bbolt's
// memory mapping, which we cannot reach, would keep the lock.
func unlockAndClose(file *os.File) {
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
	_ = file.Close()
}

// syncDir makes the names in dir durable.
func syncDir(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// discard deletes the files while it still holds the lock, so that nobody can
// open the session and write to it in between.
func (db *database) discard() error {
	return errors.Join(remove(db.path), db.bolt.Close())
}
