package tool

import (
	"fmt"
	"os"
	"path/filepath"
)

// Snapshot is a file that a tool has changed, as it is now.
type Snapshot struct {
	Data   []byte
	Exists bool

	place   place
	version version
}

// Snap reads the file at an Edit's Path. It refuses one that a link now stands for.
func Snap(workspace, path string) (Snapshot, error) {
	p := place{path: filepath.FromSlash(path), shown: path, named: path}
	if !filepath.IsAbs(p.path) {
		p.path = filepath.Join(workspace, p.path)
	}
	if p.unmoved() != nil {
		return Snapshot{}, fmt.Errorf("%s is now reached through a link", path)
	}
	now, err := p.load()
	return Snapshot{now.data, now.info != nil, p, now}, err
}

// DiffTo is the change from the snapshot to data.
func (s Snapshot) DiffTo(data []byte) string { return diff(s.place, s.version, data) }

// DiffFrom is the change to the snapshot from data.
func (s Snapshot) DiffFrom(data []byte) string {
	return diff(s.place, version{data, s.version.info}, s.Data)
}

// Restore writes data in the file's place or, unless exists, removes the file.
func (s Snapshot) Restore(data []byte, exists bool) error {
	err := s.place.unmoved()
	switch {
	case err != nil:
	case exists:
		err = replaceFile(s.place.path, data, s.version)
	default:
		err = blameFolder(os.Remove(s.place.path))
	}
	if err != nil {
		return fileError(s.place.shown, err)
	}
	return nil
}
