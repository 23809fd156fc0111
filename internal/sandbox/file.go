package sandbox

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// maxSmallFile is the size of the largest file that is read for settings or secrets, or remembered by the guard.
const maxSmallFile = 1 << 20

// readSmallFile returns the contents of a regular file, or nil if it cannot be read or is too large.
func readSmallFile(path string) []byte { return readFile(path, maxSmallFile) }

// readFile is readSmallFile with a limit of the caller's. It does not block on a pipe that a command left in the
// file's place.
func readFile(path string, limit int64) []byte {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return nil
	}
	data, err := io.ReadAll(io.LimitReader(file, limit))
	if err != nil {
		return nil
	}
	return data
}

// A stamp changes whenever a file, or the list of a folder's entries, does. It holds the time of the last change of
// status, which a command cannot set.
type stamp struct {
	ID            fileID
	Size, Changed int64
}

type fileID struct{ Device, Inode uint64 }

// isSettled reports whether a later change is certain to give another stamp. File systems take the time from a clock
// that ticks every few milliseconds, and some keep only whole seconds.
func (s stamp) isSettled() bool {
	tick := 20 * time.Millisecond
	if s.Changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return time.Since(time.Unix(0, s.Changed)) > tick
}

// removeTree removes a path and all below it, even folders without write permission, which Go's module cache has.
func removeTree(path string) error {
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer root.Close()
	return removeIn(root, filepath.Base(path))
}

func removeIn(root *os.Root, name string) error {
	if root.RemoveAll(name) == nil {
		return nil
	}
	_ = fs.WalkDir(root.FS(), name, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(name, 0o700) // If this fails, so does the removal.
		}
		return nil
	})
	return root.RemoveAll(name)
}
