package sandbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// standInDir holds what is mounted over hidden paths. The helper's /dev is its own, and is read-only for commands.
const standInDir = "/dev/.sandbox"

// standIns has the path of each stand-in that has been made, by a hash of its description.
type standIns map[[sha256.Size]byte]string

func (s standIns) get(description string, create func(path string) error) (string, error) {
	key := sha256.Sum256([]byte(description))
	if path, found := s[key]; found {
		return path, nil
	}
	path := fmt.Sprintf("%s/%x", standInDir, key[:12])
	if err := errors.Join(os.MkdirAll(standInDir, 0o300), create(path)); err != nil {
		return "", fmt.Errorf("cannot hide a file: %w", err)
	}
	s[key] = path
	return path, nil
}

func (s standIns) file(data []byte) (string, error) {
	return s.get("file "+string(data), func(path string) error { return os.WriteFile(path, data, 0o644) })
}

// unreadableFile returns a file of zeros that git takes for the original, if it compares only size, time and mode.
func (s standIns) unreadableFile(original fs.FileInfo) (string, error) {
	size, modified, mode := original.Size(), original.ModTime(), original.Mode()&0o100
	return s.get(fmt.Sprint("unreadable ", size, modified.UnixNano(), mode), func(path string) error {
		return errors.Join(os.WriteFile(path, nil, 0o200), os.Truncate(path, size), os.Chtimes(path, time.Time{}, modified), os.Chmod(path, mode))
	})
}

// folder returns a folder that cannot be listed, with a place to mount each of the entries.
func (s standIns) folder(entries []string) (string, error) {
	return s.get("folder "+strings.Join(entries, "\x00"), func(path string) error {
		if len(entries) == 0 {
			return os.Mkdir(path, 0)
		}
		var err error
		for _, name := range entries {
			dir, file := filepath.Split(path + "/" + name)
			err = errors.Join(err, os.MkdirAll(dir, 0o300))
			if file != "" {
				err = errors.Join(err, os.WriteFile(dir+file, nil, 0))
			}
		}
		return err
	})
}
