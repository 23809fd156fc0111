// Package store keeps sessions on disk.
//
// A session is one bbolt file: an append-only journal of records, the files
// that they refer to, and the streaming reply and unsent draft, which are
// overwritten. Whatever Append or Deliver has acknowledged is on disk.
//
// Only one process can have a session open, even to read it, and a crash frees
// the lock. So each file has a JSON sidecar with its Info. Listings read the
// sidecar, and it tells other processes which process owns the session. A sidecar
// is only a cache: opening the session rebuilds it.
//
// bbolt trusts its file, and panics or faults on a bad one. Every transaction
// here turns that into a DamagedError, and checksums catch what bbolt cannot
// see. No transaction outlives the call that began it, so a slow reader never
// holds up a writer. Salvage reads a damaged file without bbolt, and copies
// what it finds into a new session.
//
// Writes are in commit.go, queries in query.go, and the following of a session
// by its readers in feed.go. The guest chat has a file of its own (guest.go).
package store

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The extensions of a session's files.
const (
	journalExt = ".db"
	sidecarExt = ".json"
	outputExt  = ".out"
	problemExt = ".problem"
	// tempExt marks a file that is still being written, or whose writer was killed.
	tempExt = ".tmp"
)

// sessionsFolder, in the data folder, holds a folder for each workspace.
const sessionsFolder = "sessions"

// ErrNotFound means that there is no such session, or no such file in it.
var ErrNotFound = errors.New("not found")

// validID reports whether id has the form of a session's or a file's ID, and so is safe in a path.
func validID(id string) bool {
	return id != "" && len(id) <= 64 && strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789") == ""
}

var notInNames = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// Store holds the sessions of one workspace. It can also open a session of any other workspace by its ID.
type Store struct {
	root      string // holds a folder for each workspace
	dir       string
	workspace string
	// creatingConversation keeps two goroutines from creating the same conversation's session.
	creatingConversation sync.Mutex
	secrets              secrets
}

// New returns the workspace's store under dataDir, and touches no file.
func New(dataDir, workspace string) *Store {
	name := notInNames.ReplaceAllString(filepath.Base(workspace), "")
	sum := sha256.Sum256([]byte(workspace))
	root := filepath.Join(dataDir, sessionsFolder)
	return &Store{root: root, dir: filepath.Join(root, fmt.Sprintf("%x-%.32s", sum[:6], name)), workspace: workspace}
}

// Workspace is the folder whose sessions these are.
func (st *Store) Workspace() string { return st.workspace }

// Path returns the path of a session's file.
func (st *Store) Path(id string) (string, error) {
	if validID(id) {
		if path := filepath.Join(st.dir, id+journalExt); exists(path) {
			return path, nil
		}
		if path := findJournal(st.root, id); path != "" {
			return path, nil
		}
		if path := st.ephemeralPath(id); path != "" {
			return path, nil
		}
	}
	return "", sessionNotFound(id)
}

// findJournal returns the file of the session with that ID in any folder of root, or "".
func findJournal(root, id string) string {
	folders, _ := os.ReadDir(root)
	for _, folder := range folders {
		if path := filepath.Join(root, folder.Name(), id+journalExt); exists(path) {
			return path
		}
	}
	return ""
}

func sessionNotFound(id string) error {
	return fmt.Errorf("session %q %w: `agent sessions list` shows the IDs", id, ErrNotFound)
}

// List returns the workspace's sessions, the most recently used first.
func (st *Store) List() ([]Info, error) {
	paths, err := journalsIn(st.dir)
	if err != nil {
		return nil, err
	}
	infos := make([]Info, 0, len(paths))
	for _, path := range paths {
		if info, err := readInfo(path); err == nil {
			infos = append(infos, info)
		}
	}
	slices.SortStableFunc(infos, func(a, b Info) int { return b.Used.Compare(a.Used) })
	return infos, nil
}

// Info returns what the session's sidecar says.
func (st *Store) Info(id string) (Info, error) {
	path, err := st.Path(id)
	if err != nil {
		return Info{}, err
	}
	return readInfo(path)
}

// OwnerOf returns the owner named in the sidecar of the session at path, or nil. It does not open the session.
func OwnerOf(path string) *Owner {
	info, _ := readSidecar(path)
	return info.Owner
}

// Paths returns the file of every session of every workspace.
func (st *Store) Paths() ([]string, error) {
	folders, err := os.ReadDir(st.root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []string
	for _, folder := range folders {
		if !folder.IsDir() {
			continue
		}
		paths, err := journalsIn(filepath.Join(st.root, folder.Name()))
		if err != nil {
			return nil, err
		}
		all = append(all, paths...)
	}
	return all, nil
}

func journalsIn(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), journalExt); ok && validID(id) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, nil
}

// Remove deletes a session without opening it, which is the only way for a
// damaged one. For any other, use Session.Purge.
func (st *Store) Remove(id string) error {
	path, err := st.Path(id)
	if err != nil {
		return err
	}
	return errors.Join(removeAll(keysOf(path)), remove(path))
}

// remove deletes a session's files, except for its retry keys, which take longer to find.
func remove(path string) error {
	if err := os.Remove(path); err != nil {
		return err
	}
	return removeAll(relatedFiles(path))
}

// relatedFiles returns the paths of the other files that belong to the session at path. Some may not exist.
func relatedFiles(path string) []string {
	paths := sweepUploads(filepath.Join(filepath.Dir(path), uploadsFolder), IDOf(path))
	for _, ext := range []string{sidecarExt, sidecarExt + tempExt, problemExt, problemExt + tempExt, outputExt, historyExt, pageDraftExt, commentsExt, reservationExt} {
		paths = append(paths, sibling(path, ext))
	}
	return paths
}

func sibling(path, ext string) string { return strings.TrimSuffix(path, journalExt) + ext }

// IDOf returns the ID of the session whose file is at path.
func IDOf(path string) string { return sibling(filepath.Base(path), "") }
