package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// ephemeralFolder, in the data folder, holds the folder of each Ephemeral.
const ephemeralFolder = "ephemeral"

// Ephemeral is a folder that takes the data folder's place for sessions and checkpoints, and is deleted
// when its process ends. No listing sees its sessions, but other processes can reach them by ID.
type Ephemeral struct {
	Dir string
	// lock is an empty database. Only its file lock is used, which tells SweepEphemeral that the process lives.
	lock *bolt.DB
}

// NewEphemeral creates an Ephemeral inside dataDir, where tools cannot read it. The caller must call Close.
func NewEphemeral(dataDir string) (*Ephemeral, error) {
	parent := filepath.Join(dataDir, ephemeralFolder)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create a session: %w", err)
	}
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, fmt.Errorf("cannot create a session: %w", err)
	}
	lock, err := lockEphemeral(dir)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot create a session: %w", err), os.RemoveAll(dir))
	}
	return &Ephemeral{dir, lock}, nil
}

func lockEphemeral(dir string) (*bolt.DB, error) {
	return bolt.Open(filepath.Join(dir, "lock"), 0o600, &bolt.Options{Timeout: 1, NoSync: true})
}

// Close deletes the folder. Its sessions must have been closed.
func (e *Ephemeral) Close() error { return errors.Join(e.lock.Close(), os.RemoveAll(e.Dir)) }

// SweepEphemeral deletes the folders that killed processes have left. What it cannot delete is left for the next call.
func SweepEphemeral(dataDir string) {
	parent := filepath.Join(dataDir, ephemeralFolder)
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		dir := filepath.Join(parent, entry.Name())
		// A new folder with no session may belong to a process that is about to take its lock.
		if stat, err := entry.Info(); err != nil || time.Since(stat.ModTime()) < time.Minute && !exists(filepath.Join(dir, sessionsFolder)) {
			continue
		}
		lock, err := lockEphemeral(dir)
		if err == nil {
			_ = lock.Close()
		}
		if !errors.Is(err, bolterrors.ErrTimeout) {
			_ = os.RemoveAll(dir)
		}
	}
}

// ephemeralPath returns the file of the session with that ID in any Ephemeral, or "".
func (st *Store) ephemeralPath(id string) string {
	parent := filepath.Join(filepath.Dir(st.root), ephemeralFolder)
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if path := findJournal(filepath.Join(parent, entry.Name(), sessionsFolder), id); path != "" {
			return path
		}
	}
	return ""
}
