package checkpoint

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"agent/internal/crash"
)

// restoreTempPrefix begins the name under which a file is written before it takes its place.
const restoreTempPrefix = ".agent-restore-"

// ownerAccess is the permission that changing a folder's entries takes.
const ownerAccess fs.FileMode = 0o700

var errChanged = errors.New("it has been changed in the meantime")

// isRestoreTemp reports whether a name is one that Restore makes up. A kill can leave such a file, which no state lists.
func isRestoreTemp(name string) bool {
	const randomLetters = 26
	return len(name) >= len(restoreTempPrefix)+randomLetters && strings.HasPrefix(name, restoreTempPrefix)
}

// Restore changes the workspace from one state to another. It touches only the paths in which they differ, and replaces
// each file atomically. A path that is in neither state by now is left alone, and returned as a problem. So a restore
// that was killed is finished by calling Restore again, and undone by calling it with the states swapped.
// If it returns an error, it has changed nothing.
func (s *Store) Restore(from, to ID) ([]Problem, error) {
	diff, err := s.Compare(from, to)
	if err != nil {
		return nil, err
	}
	modes, err := s.folderModes(diff, to)
	if err != nil {
		return nil, err
	}
	// Both sides must be intact: one to restore, and the other so that the restore can be undone.
	for _, change := range diff.Files {
		_, beforeErr := s.Read(change.Before)
		_, afterErr := s.Read(change.After)
		if err := cmp.Or(beforeErr, afterErr); err != nil {
			return nil, err
		}
	}
	workspace, err := os.OpenRoot(s.options.Workspace)
	if err != nil {
		return nil, err
	}
	defer workspace.Close()
	r := &restorer{store: s, workspace: workspace}
	r.run(diff, modes)
	return sortProblems(r.problems), nil
}

// folderMode is the mode that a folder has in the state to restore.
type folderMode struct {
	mode fs.FileMode
	// changes says that the mode is part of the change. Otherwise the folder only holds something that changes.
	changes bool
}

// folderModes lists the folders that a restore touches. One that the restore removes has the zero folderMode.
func (s *Store) folderModes(diff Diff, to ID) (map[string]folderMode, error) {
	modes := map[string]folderMode{"": {}}
	for _, change := range diff.Folders {
		modes[change.Path] = folderMode{change.After.Mode, change.After.Kind == Folder}
	}
	for _, change := range slices.Concat(diff.Files, diff.Folders) {
		parent, _ := split(change.Path)
		if _, listed := modes[parent]; listed {
			continue
		}
		entry, err := s.Lookup(to, parent)
		if err != nil {
			return nil, err
		}
		modes[parent] = folderMode{mode: entry.Mode}
	}
	return modes, nil
}

// restorer carries out one restore. Each step looks at the disk first, so it can be repeated.
type restorer struct {
	store     *Store
	workspace *os.Root

	mu       sync.Mutex
	problems []Problem
}

func (r *restorer) run(diff Diff, modes map[string]folderMode) {
	folders := slices.Sorted(maps.Keys(modes))
	unlocked := map[string]fs.FileMode{}
	for _, path := range folders {
		r.prepareFolder(path, unlocked)
	}
	// Removals come first, since a file may give its name to a folder or, where case is ignored, to another file.
	for _, change := range diff.Files {
		if change.After.Kind == Absent {
			r.step(change, removeFile)
		}
	}
	for _, change := range slices.Backward(diff.Folders) {
		if change.After.Kind == Absent {
			r.step(change, removeFolder)
		}
	}
	for _, change := range diff.Folders {
		if change.Before.Kind == Absent {
			r.step(change, makeFolder)
		}
	}
	group, _ := newGroup(context.Background())
	for _, change := range diff.Files {
		if change.After.Kind != Absent {
			group.Go(func() error {
				defer crash.Guard()
				r.step(change, r.writeFile)
				return nil
			})
		}
	}
	_ = group.Wait() // A step that fails is a problem, and no error.
	for _, path := range slices.Backward(folders) {
		r.finishFolder(path, modes[path], unlocked)
	}
}

// step calls do with the folder that holds a path, and notes a failure. A path to remove may have lost its folder already.
func (r *restorer) step(change Change, do func(dir *os.Root, name string, change Change) error) {
	parent, name := split(change.Path)
	dir, err := openFolder(r.workspace, parent)
	if err == nil {
		defer dir.Close()
		err = do(dir, name, change)
	} else if change.After.Kind == Absent && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, errNotFolder)) {
		return
	}
	r.note(change.Path, err)
}

// note records a failure as a problem, without the names of system calls and temporary files.
func (r *restorer) note(path string, err error) {
	if err == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.problems = append(r.problems, Problem{path, cmp.Or(errors.Unwrap(err), err).Error()})
}

// prepareFolder makes a read-only folder writable, and adds its mode to unlocked. It also removes the temporary files
// of a restore that was killed. If any of this fails, the steps that need the folder report it.
func (r *restorer) prepareFolder(path string, unlocked map[string]fs.FileMode) {
	dir, err := openFolder(r.workspace, path)
	if err != nil {
		return
	}
	defer dir.Close()
	info, err := dir.Stat(".")
	if err == nil && path != "" && info.Mode()&ownerAccess != ownerAccess && dir.Chmod(".", info.Mode()|ownerAccess) == nil {
		unlocked[path] = info.Mode().Perm()
	}
	entries, _ := fs.ReadDir(dir.FS(), ".")
	for _, entry := range entries {
		if isRestoreTemp(entry.Name()) {
			_ = dir.Remove(entry.Name())
		}
	}
}

// finishFolder gives a folder its final mode, and makes its entries durable.
func (r *restorer) finishFolder(path string, want folderMode, unlocked map[string]fs.FileMode) {
	dir, err := openFolder(r.workspace, path)
	if err != nil {
		return // The folder was removed, or the step that was to make it has failed.
	}
	defer dir.Close()
	file, err := dir.Open(".")
	if err != nil {
		return
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return
	}
	mode := info.Mode().Perm()
	earlier, wasUnlocked := unlocked[path]
	switch {
	case want.changes:
		mode = want.mode
	case wasUnlocked:
		mode = earlier
	case want.mode != 0 && mode == want.mode|ownerAccess: // A restore that was killed has left the folder writable.
		mode = want.mode
	}
	if mode != info.Mode().Perm() {
		r.note(path, dir.Chmod(".", info.Mode()&^fs.ModePerm|mode))
	}
	_ = file.Sync() // Windows and some file systems refuse.
}

// inspect reports whether a change is still to be made. It fails if the path holds neither side of the change.
// info is nil if the path does not exist.
func inspect(dir *os.Root, name string, change Change) (pending bool, info fs.FileInfo, err error) {
	version, info, err := readVersion(dir, name, max(change.Before.Size, change.After.Size))
	var now Entry
	switch {
	case errors.Is(err, errOversized):
		return false, info, errChanged
	case unlessAbsent(err) != nil:
		return false, info, err
	case version.Kind != Absent:
		now = version.entry()
	case info != nil && change.After.Kind != Absent:
		return false, info, errors.New("a folder or a special file is in its place")
	}
	if now != change.Before && now != change.After {
		return false, info, errChanged
	}
	return now != change.After, info, nil
}

func removeFile(dir *os.Root, name string, change Change) error {
	pending, _, err := inspect(dir, name, change)
	if !pending {
		return err
	}
	return dir.Remove(name)
}

// removeFolder removes a folder if it is empty. One that holds anything else, such as ignored files, stays.
func removeFolder(dir *os.Root, name string, _ Change) error {
	folder, err := openChild(dir, name)
	if errors.Is(err, errNotFolder) {
		return nil
	} else if err != nil {
		return unlessAbsent(err)
	}
	entries, err := fs.ReadDir(folder.FS(), ".")
	folder.Close()
	if err != nil || len(entries) > 0 {
		return err
	}
	return dir.Remove(name)
}

func makeFolder(dir *os.Root, name string, change Change) error {
	if info, err := dir.Lstat(name); err == nil && info.IsDir() {
		return nil
	}
	return dir.Mkdir(name, change.After.Mode|ownerAccess)
}

// writeFile renames a new file over the old one, so that the path always holds one of them, and a hard link keeps the old.
func (r *restorer) writeFile(dir *os.Root, name string, change Change) error {
	pending, old, err := inspect(dir, name, change)
	if !pending {
		return err
	}
	version, err := r.store.Read(change.After)
	if err != nil {
		return err
	}
	temp := restoreTempPrefix + rand.Text()
	err = create(dir, temp, version, old)
	if err == nil {
		// Waiting for the disk takes long enough for an editor to save the file.
		pending, _, err = inspect(dir, name, change)
	}
	if err == nil && pending {
		err = dir.Rename(temp, name)
	}
	if err != nil || !pending {
		_ = dir.Remove(temp) // It may not have been created.
	}
	return err
}

// create makes a file or a link. A file gets the owner of the one that it will replace, if old describes one.
func create(dir *os.Root, name string, version Version, old fs.FileInfo) error {
	if version.Kind == Link {
		return dir.Symlink(string(version.Data), name)
	}
	file, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if old != nil {
		keepOwner(file, old)
	}
	_, err = file.Write(version.Data)
	// Some file systems have one mode for all files, and refuse to change it.
	if info, _ := file.Stat(); info == nil || info.Mode().Perm() != version.Mode {
		err = cmp.Or(err, file.Chmod(version.Mode))
	}
	return cmp.Or(err, file.Sync(), file.Close())
}
