// Package checkpoint records states of a workspace, compares them and restores them.
package checkpoint

import (
	"context"
	"errors"
	"io/fs"
)

// ID names a state by its content, so equal states have equal IDs.
type ID string

var (
	// ErrTooLarge means that the workspace holds too much to be recorded.
	ErrTooLarge = errors.New("the workspace is too large for checkpoints")
	// ErrMissing means that a state, or a part of it, is not in the store or is damaged.
	ErrMissing = errors.New("the checkpoint is missing or damaged")
)

// Options describe a workspace, and what its states leave out.
type Options struct {
	// Dir is the folder that holds the stores of all workspaces.
	Dir string
	// Workspace is the absolute path of the folder to record.
	Workspace string
	// Own lists the absolute paths of the agent's own folders. Dir need not be among them.
	Own []string
	// Secret reports whether the file at an absolute path must not be recorded. It may be nil.
	Secret func(path string) bool
	// HoldsSecret reports whether content must not be recorded. It may be nil.
	HoldsSecret func(content []byte) bool
}

// Store holds the states of one workspace. It is safe for concurrent use, also by several processes.
type Store struct{ options Options }

// Open returns a workspace's store. It touches no file. Keep the store: it remembers what it has read.
func Open(options Options) *Store { return &Store{options} }

// Kind is what a path is in a state.
type Kind uint8

// The kinds of entry.
const (
	Absent Kind = iota
	File
	Link
	Folder
	// LeftOut is a path that exists, but whose content the state does not hold.
	LeftOut
)

// Reason says why a path is left out, in words that follow its name in brackets.
type Reason string

// The reasons to leave a path out.
const (
	Ignored    Reason = "ignored"
	Secret     Reason = "secret"
	TooLarge   Reason = "too large"
	Unreadable Reason = "unreadable"
	Special    Reason = "not a regular file"
	Internal   Reason = "git's or the agent's own"
)

// Entry is what a state holds at a path. The zero Entry is an absent path. Entries can be compared with ==.
type Entry struct {
	Kind Kind
	// Mode is the permissions of a file or a folder.
	Mode fs.FileMode
	// Size is the length of a file, or of a link's target.
	Size int64
	// Reason is set if Kind is LeftOut.
	Reason Reason
}

// Change is a path that differs between two states. Paths are relative to the workspace, with forward slashes.
type Change struct {
	Path          string
	Before, After Entry
}

// Omission is a path that a state leaves out. The path of a folder ends with a slash.
type Omission struct {
	Path   string
	Reason Reason
}

// Diff is the difference between two states. Each list is sorted by path.
type Diff struct {
	// Files are the files and links that changed. Both sides are a File, a Link or Absent.
	Files []Change
	// Folders are the folders that were created or removed, or whose mode changed. Both sides are a Folder or Absent.
	Folders []Change
	// LeftOut are the paths that changed too, but that one of the states leaves out.
	// A change inside a folder that is left out is not noticed.
	LeftOut []Omission
}

// Span is the change that leads from one state to another.
type Span struct{ From, To ID }

// Problem is a path that was left as it is, and why, in words that follow "PATH: ".
type Problem struct{ Path, Why string }

// Choice narrows what Apply does. Either function may be nil.
type Choice struct {
	// Only reports whether to change a path.
	Only func(path string) bool
	// Force reports whether to overwrite a path whose changes cannot be merged.
	Force func(path string) bool
}

// Patch is the change of one file in git's format.
type Patch struct {
	Text string
	// Added and Removed count lines. Both are zero for a binary file.
	Added, Removed int
	Binary         bool
}

// Version is a file or a link with its content. The zero Version is an absent file.
type Version struct {
	Kind Kind
	Mode fs.FileMode
	Data []byte
}

// Take records the workspace as it is now, durably, and holds the state for holder, which is a session's ID.
// Files that the state since holds are recorded even if they are ignored by now. since may be empty.
func (s *Store) Take(ctx context.Context, holder string, since ID) (ID, error) {
	return "", errors.ErrUnsupported
}

// Compare returns what changed from one state to another. Its cost follows the size of the change.
func (s *Store) Compare(from, to ID) (Diff, error) { return Diff{}, errors.ErrUnsupported }

// Omissions lists all that a state leaves out, except what is Internal.
func (s *Store) Omissions(state ID) ([]Omission, error) { return nil, errors.ErrUnsupported }

// Lookup returns what a state holds at a path. A path inside a folder that is left out is left out too.
func (s *Store) Lookup(state ID, path string) (Entry, error) { return Entry{}, errors.ErrUnsupported }

// Read returns a file's content or a link's target. For other kinds it returns the zero Version.
func (s *Store) Read(entry Entry) (Version, error) { return Version{}, errors.ErrUnsupported }

// Patch returns the patch of one of a Diff's Files. The patches of a Diff, joined, are one that git apply takes.
func (s *Store) Patch(change Change) (Patch, error) { return Patch{}, errors.ErrUnsupported }

// NewPatch returns the patch between two versions of a file that need not be in a store.
func NewPatch(path string, before, after Version) Patch { return Patch{} }

// Merge makes in current the change that leads from base to changed. It fails if current has changed the same lines.
func Merge(base, changed, current []byte) (merged []byte, ok bool) { return nil, false }

// Apply returns the state that results from making the spans' changes in base, in order. To undo changes, give their
// spans newest first, with From and To swapped. Where base differs from a span's From, text is merged. A path that cannot
// be merged stays as in base, and is returned as a problem. Apply writes nothing: the state is only in this Store's
// memory until it is held.
func (s *Store) Apply(base ID, spans []Span, choice Choice) (ID, []Problem, error) {
	return "", nil, errors.ErrUnsupported
}

// Restore changes the workspace from one state to another. It touches only the paths in which they differ, and replaces
// each file atomically. A path that is in neither state by now is left alone, and returned as a problem. So a restore
// that was killed is finished by calling Restore again, and undone by calling it with the states swapped.
func (s *Store) Restore(from, to ID) ([]Problem, error) { return nil, errors.ErrUnsupported }

// Hold keeps states on disk until holder is released.
func (s *Store) Hold(holder string, states ...ID) error { return errors.ErrUnsupported }

// Share makes the holder to hold all that the holder from does, in every store in dir.
func Share(dir, from, to string) error { return nil }

// Release ends the holders' holds in every store in dir, and deletes all that nobody else holds.
func Release(dir string, holders ...string) error { return nil }
