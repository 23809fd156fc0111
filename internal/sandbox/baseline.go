package sandbox

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
)

// maxEntries bounds the files and folders that are remembered below one protected path.
const maxEntries = 2000

// A baseline is the state of the protected paths before a command. It is not changed once it is complete, and it can be
// sent to the helper.
type baseline struct {
	Layout  layout
	KeepDir string
	// Entries holds the paths that exist, and Missing the others.
	Entries map[string]*entry
	Missing []string
	// Folders identifies the folders above Entries, so that one can be found after it was renamed.
	Folders map[string]fileID
}

// An entry is a file, a link or a folder, as it was.
type entry struct {
	Mode  fs.FileMode
	Stamp stamp
	// Settled says that the entry is unchanged for as long as it has that stamp.
	Settled bool
	// Data is a file's contents or a link's target.
	Data     []byte
	Children map[string]*entry
	// Partial says that Data or Children was left out, because of its size or because it could not be read.
	Partial bool
}

// remember adds a path. It does not read the files again that are unchanged since the previous baseline, if there is one.
func (b *baseline) remember(path string, previous *baseline) {
	var old *entry
	if previous != nil {
		old = previous.Entries[path]
	}
	budget := maxEntries
	e := readEntry(path, old, &budget)
	if e == nil {
		b.Missing = append(b.Missing, path)
		return
	}
	b.Entries[path] = e
	for _, dir := range b.Layout.foldersAbove(path) {
		if info, err := os.Lstat(dir); err == nil {
			b.Folders[dir] = stampOf(info).ID
		}
	}
}

// readEntry returns the state of a path, or nil if it does not exist.
func readEntry(path string, old *entry, budget *int) *entry {
	info, err := os.Lstat(path)
	if err != nil {
		return nil
	}
	*budget--
	stamp := stampOf(info)
	if old != nil && old.Settled && old.Stamp == stamp && !info.IsDir() {
		return old
	}
	e := &entry{Mode: info.Mode(), Stamp: stamp, Settled: stamp.isSettled()}
	if !info.IsDir() {
		e.Data = readData(path, info)
		e.Partial = e.Data == nil
		return e
	}
	children, err := os.ReadDir(path)
	if err != nil || len(children) > *budget {
		e.Partial = true
		return e
	}
	e.Children = map[string]*entry{}
	for _, child := range children {
		childPath := filepath.Join(path, child.Name())
		if isOtherWorkspace(childPath) {
			continue
		}
		var oldChild *entry
		if old != nil {
			oldChild = old.Children[child.Name()]
		}
		if state := readEntry(childPath, oldChild, budget); state != nil {
			e.Children[child.Name()] = state
		}
	}
	return e
}

// isOtherWorkspace reports whether a path is the folder in which Claude Code keeps its worktrees. Another agent may be
// working there.
func isOtherWorkspace(path string) bool {
	return filepath.Base(path) == "worktrees" && filepath.Base(filepath.Dir(path)) == ".claude"
}

// readData returns a file's contents or a link's target, or nil.
func readData(path string, info fs.FileInfo) []byte {
	if target, err := os.Readlink(path); err == nil {
		return []byte(target)
	}
	if info.Mode().IsRegular() {
		return readSmallFile(path)
	}
	return nil
}

// matches reports whether the file or link at path is as it was.
func (e *entry) matches(path string, info fs.FileInfo) bool {
	if stampOf(info) == e.Stamp && (e.Settled || e.Partial) {
		return true
	}
	if e.Partial || info.Mode() != e.Mode {
		return false
	}
	data := readData(path, info)
	return data != nil && bytes.Equal(data, e.Data)
}
