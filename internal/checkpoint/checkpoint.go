// Package checkpoint records states of a workspace, compares them and restores them. It never runs git, and never
// writes to a .git folder.
//
// A state is a tree of objects that are named by the SHA-256 of their content. An object is a file's content, a link's
// target or a folder's list of entries. States share the objects that they have in common, so a new state costs
// only what changed, and a comparison skips every folder that is the same on both sides.
//
// A state also lists the paths that it leaves out, with the reason. That is how a file that has become ignored or
// too large is told from one that was deleted. Owners, times, hard links and extended attributes are not recorded.
//
// Each workspace has a store, which all of its sessions share:
//
//	lock                      shared by the processes that add objects, and exclusive to one that removes them
//	WORKSPACE/packs/NAME      the objects that one state added; a pack never changes
//	WORKSPACE/holders/NAME    the states that one session holds
//	WORKSPACE/stat-cache      which files need not be read again; it may be out of date or missing
//
// A state is on disk before its ID is returned, and stays until its last holder is released.
package checkpoint

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"path/filepath"
)

// ID names a state by its content, so equal states have equal IDs.
type ID string

var (
	// ErrTooLarge means that the workspace holds too much to be recorded.
	ErrTooLarge = errors.New("the workspace is too large for checkpoints")
	// ErrMissing means that a state, or a part of it, is not in the store or is damaged.
	ErrMissing = errors.New("the checkpoint is missing or damaged")
)

// Options describe a workspace, and what its states leave out. The functions may be nil, and are called concurrently.
type Options struct {
	// Dir is the folder that holds the stores of all workspaces.
	Dir string
	// Workspace is the absolute path of the folder to record.
	Workspace string
	// Name identifies the store, for a workspace whose path changes. It is the path by default.
	Name string
	// Own lists the absolute paths of the agent's own folders. Dir need not be among them.
	Own []string
	// Secret reports whether the file at an absolute path must not be recorded. A Store asks when it first
	// meets a file, and again whenever the file has changed.
	Secret func(path string) bool
	// SecretRules returns a text that changes whenever Secret's answers may. While it stays the same, a
	// Store does not ask again about the unchanged files that another process has recorded.
	SecretRules func() string
	// HoldsSecret reports whether content must not be recorded. It is asked whenever a file is read.
	HoldsSecret func(content []byte) bool
}

// limits bound the time and the space that a state takes.
type limits struct {
	// entries bounds the number of files and folders.
	entries int64
	// fileBytes is the size of the largest file that is recorded. It is halved while the files
	// add up to more than totalBytes, but not below leastFileBytes.
	fileBytes, leastFileBytes, totalBytes int64
}

var defaultLimits = limits{entries: 250_000, fileBytes: 16 << 20, leastFileBytes: 64 << 10, totalBytes: 1 << 30}

// Store holds the states of one workspace. It is safe for concurrent use, also by several processes.
type Store struct {
	options Options
	limits  limits
	// dir is the store's own folder.
	dir     string
	objects *objects

	// taking is held during Take, and guards cache, which is nil before the first one.
	taking chan struct{}
	cache  *statCache
}

// Open returns a workspace's store. It touches no file. Keep the store: it remembers what it has read.
func Open(options Options) *Store {
	name := sha256.Sum256([]byte(cmp.Or(options.Name, filepath.Clean(options.Workspace))))
	dir := filepath.Join(options.Dir, hex.EncodeToString(name[:12]))
	return &Store{options: options, limits: defaultLimits, dir: dir, objects: newObjects(dir), taking: make(chan struct{}, 1)}
}

// IsSecret reports whether the file at a path must not be recorded. A relative path is in the workspace.
func (s *Store) IsSecret(path string) bool {
	path = filepath.FromSlash(path)
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.options.Workspace, path)
	}
	return s.options.Secret != nil && s.options.Secret(path)
}
