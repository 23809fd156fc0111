package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Others returns the store of every other workspace that has a session.
func (st *Store) Others() []*Store {
	var others []*Store
	folders, _ := os.ReadDir(st.root)
	for _, folder := range folders {
		if dir := filepath.Join(st.root, folder.Name()); dir != st.dir {
			if other := st.storeIn(dir); other != nil {
				others = append(others, other)
			}
		}
	}
	return others
}

// storeIn returns the store whose folder is dir, or nil. It reads the workspace's path from a session
// there, since the folder's name has only a hash of that path.
func (st *Store) storeIn(dir string) *Store {
	paths, _ := journalsIn(dir)
	for _, path := range paths {
		info, err := readSidecar(path)
		if err != nil {
			info, _ = readInfo(path)
		}
		if other := New(filepath.Dir(st.root), info.Workspace); other.dir == dir {
			return other
		}
	}
	return nil
}

// Adopt moves a session of another workspace, with all its files, into this one.
// It fails with ErrLocked if the session is open. A damaged one is moved as it is.
func (st *Store) Adopt(id string) error {
	from, err := st.Path(id)
	if err != nil {
		return err
	}
	s, err := open(from)
	if err == nil {
		err = errors.Join(s.db.view(checkRecords), s.Close())
	}
	damaged := ProblemOf(err).Damage != ""
	if err != nil && !damaged {
		return err
	}
	// The files move first. After a crash the session is listed here, and adopting it again finishes the job.
	to := filepath.Join(st.dir, id+journalExt)
	if from != to {
		if err := move(from, to); err != nil {
			return err
		}
	}
	if damaged {
		return nil
	}
	s, err = open(to)
	if err != nil {
		return err
	}
	return errors.Join(s.Describe(func(info *Info) { info.Workspace = st.workspace }), s.Close())
}

func move(from, to string) error {
	removeProblemFile(from) // Its text names the old path.
	source, target := filepath.Dir(from), filepath.Dir(to)
	// The session's own file goes last, so that a failure leaves it where it was.
	for _, path := range append(append(relatedFiles(from), keysOf(from)...), from) {
		moved := target + path[len(source):]
		if filepath.Base(filepath.Dir(path)) == keysFolder && exists(moved) {
			continue // This workspace has used the same retry key, and keeps its own binding.
		}
		if err := os.MkdirAll(filepath.Dir(moved), 0o700); err != nil {
			return err
		}
		if err := os.Rename(path, moved); err != nil && (path == from || !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
	}
	return errors.Join(syncDir(target), syncDir(source))
}
