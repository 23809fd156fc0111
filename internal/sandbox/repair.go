package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A repair puts paths back as a baseline has them. Nobody can tell a command's change from one that the user made at
// the same time, so whatever it removes is kept.
//
// Commands may still be running. So each change goes through an os.Root, and no link can lead it out of the writable
// folder.
type repair struct {
	baseline *baseline
	// acceptHarmless leaves a git config file alone if only harmless settings have changed.
	acceptHarmless bool
	// keepDir is created for the first thing that is removed.
	keepDir string
	notes   []string
}

// restore puts back every path of the baseline.
func (r *repair) restore() {
	for _, dir := range slices.Sorted(maps.Keys(r.baseline.Folders)) {
		r.inRoot(dir, func(root *os.Root, name string) error { return r.renameBack(root, name, r.baseline.Folders[dir]) })
	}
	for _, path := range slices.Sorted(maps.Keys(r.baseline.Entries)) {
		r.restorePath(path, r.baseline.Entries[path])
	}
	for _, path := range r.baseline.Missing {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			r.restorePath(path, nil)
		}
	}
}

// inRoot calls change with the writable folder that holds path, and with the path's name in it. It notes a failure.
func (r *repair) inRoot(path string, change func(root *os.Root, name string) error) {
	access, top := r.baseline.Layout.accessOf(filepath.Dir(path))
	if access != writable {
		return
	}
	makeAccessible(top, os.Lstat, os.Chmod)
	root, err := os.OpenRoot(top)
	if err == nil {
		defer root.Close()
		err = change(root, strings.TrimPrefix(path, top+string(filepath.Separator)))
	}
	if err != nil {
		r.notes = append(r.notes, fmt.Sprintf("%s is protected and may have been changed, but it could not be put back: %v. Check it.", path, err))
	}
}

// makeAccessible gives a folder's owner all permissions, which a command may have taken away to hinder the repair.
func makeAccessible(name string, lstat func(string) (fs.FileInfo, error), chmod func(string, fs.FileMode) error) {
	if info, err := lstat(name); err == nil && info.IsDir() && info.Mode()&0o700 != 0o700 {
		_ = chmod(name, info.Mode()|0o700) // If this fails, the change that needs it does too.
	}
}

// renameBack gives a folder its name back, if it is found under another name beside its place.
func (r *repair) renameBack(root *os.Root, name string, id fileID) error {
	isFolder := func(name string) bool {
		info, err := root.Lstat(name)
		return err == nil && info.IsDir() && stampOf(info).ID == id
	}
	if isFolder(name) {
		return nil
	}
	siblings, _ := fs.ReadDir(root.FS(), filepath.Dir(name)) // If it is not found, the protected paths in it are made anew.
	for _, sibling := range siblings {
		// A new folder can have the number of one that was removed, so the old contents must be there too.
		moved := filepath.Join(filepath.Dir(name), sibling.Name())
		if !sibling.IsDir() || !isFolder(moved) || !r.holdsEntryOf(filepath.Join(root.Name(), moved), filepath.Join(root.Name(), name)) {
			continue
		}
		kept, err := r.discard(root, name)
		if err == nil {
			err = root.Rename(moved, name)
		}
		if err == nil {
			r.note(root, name, "renamed", "renamed back", kept)
		}
		return err
	}
	return nil
}

// holdsEntryOf reports whether the folder moved has something at the place of an entry that the baseline has in dir.
func (r *repair) holdsEntryOf(moved, dir string) bool {
	for path := range r.baseline.Entries {
		if isWithin(dir, path) && exists(moved+strings.TrimPrefix(path, dir)) {
			return true
		}
	}
	return false
}

// restorePath makes a path what it was. Nil stands for a path that did not exist.
func (r *repair) restorePath(path string, want *entry) {
	r.inRoot(path, func(root *os.Root, name string) error {
		for _, dir := range r.baseline.Layout.foldersAbove(path) {
			dir = strings.TrimPrefix(dir, root.Name()+string(filepath.Separator))
			makeAccessible(dir, root.Lstat, root.Chmod)
			info, err := root.Lstat(dir)
			if err == nil && info.IsDir() {
				continue
			}
			// The baseline's paths held no links, so a link here is a command's.
			if want == nil && (err != nil || info.Mode().Type() != fs.ModeSymlink) {
				return nil
			}
			if err := r.restoreEntry(root, dir, nil); err != nil || want == nil {
				return err
			}
			if err := root.Mkdir(dir, 0o777); err != nil {
				return err
			}
		}
		return r.restoreEntry(root, name, want)
	})
}

func (r *repair) restoreEntry(root *os.Root, name string, want *entry) error {
	path := filepath.Join(root.Name(), name)
	info, err := root.Lstat(name)
	happened, done := "changed", "put back"
	switch {
	case errors.Is(err, fs.ErrNotExist) && want == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		happened = "removed"
	case err != nil:
		return err
	case want == nil:
		happened, done = "created", "removed"
	case want.Mode.IsDir() && info.IsDir():
		return r.restoreFolder(root, name, info, want)
	case want.matches(path, info), r.acceptHarmless && isHarmlessChange(path, info, want):
		return nil
	}
	if want != nil && want.Partial {
		return errors.New("it was too large to remember")
	}
	kept, err := r.discard(root, name)
	if err == nil && want != nil {
		err = create(root, name, want)
	}
	if err == nil {
		r.note(root, name, happened, done, kept)
	}
	return err
}

func isHarmlessChange(path string, info fs.FileInfo, want *entry) bool {
	data := readSmallFile(path)
	isGitConfig := filepath.Base(path) == "config" && exists(filepath.Join(filepath.Dir(path), "HEAD"))
	return isGitConfig && info.Mode().IsRegular() && data != nil && !want.Partial && differsHarmlessly(want.Data, data)
}

func (r *repair) restoreFolder(root *os.Root, name string, info fs.FileInfo, want *entry) error {
	if info.Mode() != want.Mode {
		if err := root.Chmod(name, want.Mode); err != nil {
			return err
		}
		r.note(root, name, "given other permissions", "put back", "")
	}
	if want.Partial {
		return nil
	}
	children, err := fs.ReadDir(root.FS(), name)
	names := slices.Collect(maps.Keys(want.Children))
	for _, child := range children {
		names = append(names, child.Name())
	}
	slices.Sort(names)
	for _, child := range slices.Compact(names) {
		if childName := filepath.Join(name, child); !isOtherWorkspace(childName) {
			err = errors.Join(err, r.restoreEntry(root, childName, want.Children[child]))
		}
	}
	return err
}

// create makes an entry where nothing exists.
func create(root *os.Root, name string, e *entry) error {
	switch {
	case e.Mode.IsDir():
		err := root.Mkdir(name, 0o700)
		for childName, child := range e.Children {
			if !child.Partial {
				err = errors.Join(err, create(root, filepath.Join(name, childName), child))
			}
		}
		return errors.Join(err, root.Chmod(name, e.Mode))
	case e.Mode.Type() == fs.ModeSymlink:
		return root.Symlink(string(e.Data), name)
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(e.Data)
	return errors.Join(err, file.Chmod(e.Mode), file.Close())
}

func (r *repair) note(root *os.Root, name, happened, done, kept string) {
	note := fmt.Sprintf("%s is protected. It was %s while a sandboxed command ran, and has been %s.", filepath.Join(root.Name(), name), happened, done)
	if kept != "" {
		note += fmt.Sprintf(" What was there is kept in %s.", kept)
	}
	r.notes = append(r.notes, note)
}

// discard removes whatever has a name, and returns the path of a copy. The removal matters more than the copy, so it
// goes ahead even if a part could not be copied.
func (r *repair) discard(root *os.Root, name string) (kept string, err error) {
	if _, err := root.Lstat(name); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if r.keepDir == "" {
		r.keepDir = makeKeepDir(r.baseline.KeepDir, filepath.Join(root.Name(), name))
	}
	if r.keepDir != "" {
		kept = filepath.Join(r.keepDir, name)
		for exists(kept) {
			kept += "~"
		}
		if os.MkdirAll(filepath.Dir(kept), 0o700) != nil || copyOut(root, name, kept) != nil && !exists(kept) {
			kept = ""
		}
	}
	return kept, removeIn(root, name)
}

// makeKeepDir makes a new folder in parent, or else in the system's temporary folder. It returns "" if both fail.
func makeKeepDir(parent, removed string) string {
	if parent == "" || isWithin(removed, resolve(parent)) || os.MkdirAll(parent, 0o700) != nil {
		parent = os.TempDir()
	}
	dir, _ := os.MkdirTemp(parent, time.Now().Format("put-back-20060102-150405-"))
	return dir
}

// copyOut copies a file or a folder out of root. Nothing in the copy is executable, and a link becomes a file that
// holds its target, so that a later copy cannot be led through it.
func copyOut(root *os.Root, name, destination string) error {
	info, err := root.Lstat(name)
	switch {
	case err != nil:
		return err
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := root.Readlink(name)
		return cmp.Or(err, os.WriteFile(destination, []byte(target+"\n"), 0o600))
	case info.IsDir():
		makeAccessible(name, root.Lstat, root.Chmod)
		children, err := fs.ReadDir(root.FS(), name)
		err = errors.Join(err, os.Mkdir(destination, 0o700))
		for _, child := range children {
			err = errors.Join(err, copyOut(root, filepath.Join(name, child.Name()), filepath.Join(destination, child.Name())))
		}
		return err
	case !info.Mode().IsRegular():
		return errors.ErrUnsupported
	}
	source, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer source.Close()
	file, err := os.OpenFile(destination, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, io.LimitReader(source, maxKeptBytes))
	return errors.Join(err, file.Close())
}

// maxKeptBytes keeps a huge sparse file from filling the disk when it is copied.
const maxKeptBytes = 256 << 20
