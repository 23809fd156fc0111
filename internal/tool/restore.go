package tool

import (
	"fmt"
	"os"
	"path/filepath"
)

// Snapshot is the current state of a file that a tool has changed. Rewinding uses it to restore the file.
type Snapshot struct {
	Data   []byte
	Exists bool

	file  resolvedPath
	state fileState
}

// Snap reads the file at an Edit's Path. It fails if the path now leads through a link.
func Snap(workspace, path string) (Snapshot, error) {
	p := resolvedPath{path: filepath.FromSlash(path), shown: path, named: path}
	if !filepath.IsAbs(p.path) {
		p.path = filepath.Join(workspace, p.path)
	}
	if p.checkUnmoved() != nil {
		return Snapshot{}, fmt.Errorf("%s is now reached through a link", path)
	}
	now, err := p.load()
	return Snapshot{now.data, now.info != nil, p, now}, err
}

// DiffTo returns the diff from the snapshot to data.
func (s Snapshot) DiffTo(data []byte) string { return diff(s.file, s.state, data) }

// DiffFrom returns the diff from data to the snapshot.
func (s Snapshot) DiffFrom(data []byte) string {
	return diff(s.file, fileState{data, s.state.info}, s.Data)
}

// Restore replaces the file's content with data or, if exists is false, removes the file.
func (s Snapshot) Restore(data []byte, exists bool) error {
	err := s.file.checkUnmoved()
	switch {
	case err != nil:
	case exists:
		err = replaceFile(s.file.path, data, s.state)
	default:
		err = explainFolderError(os.Remove(s.file.path))
	}
	if err != nil {
		return fileError(s.file.shown, err)
	}
	return nil
}
