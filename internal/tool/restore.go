package tool

import (
	"fmt"
	"io/fs"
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

// Mode returns the file's permissions, or the usual ones if there is no file.
func (s Snapshot) Mode() fs.FileMode {
	if !s.Exists {
		return 0o644
	}
	return s.state.info.Mode().Perm()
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
