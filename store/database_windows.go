package store

import (
	"errors"
	"os"
)

// initialMmapSize is zero because Windows grows a file to the size of its mapping.
const initialMmapSize = 0

// unlockAndClose releases a file that bbolt panicked on while opening.
func unlockAndClose(file *os.File) { _ = file.Close() }

// syncDir has nothing to do: Windows cannot sync a folder.
func syncDir(string) error { return nil }

// discard closes first, since Windows does not delete a file that anyone has open.
func (db *database) discard() error {
	return errors.Join(db.bolt.Close(), remove(db.path))
}
