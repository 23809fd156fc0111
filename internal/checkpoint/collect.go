package checkpoint

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// Each state adds a pack. Those under smallPackBytes are joined once there are more than maxSmallPacks.
	smallPackBytes = 1 << 20
	maxSmallPacks  = 100
)

// collect deletes from a store all that the kept states do not need. The caller must hold the exclusive lock.
func collect(store string, kept []ID) error {
	o := newObjects(store)
	needed, err := o.findNeeded(kept)
	if err != nil {
		return err
	}
	var wasteful []string
	for _, name := range o.packs {
		listed, err := readPackIndex(filepath.Join(o.dir, name))
		if err != nil && !errors.Is(err, ErrMissing) {
			return err
		}
		// Nothing can be read from a pack whose index is damaged, but it may hold what must go.
		if err != nil || slices.ContainsFunc(listed, func(object packed) bool { return !needed[object.id] }) {
			wasteful = append(wasteful, name)
		}
	}
	keep := func(id digest) bool { return needed[id] }
	return errors.Join(o.repack(wasteful, keep), pruneStatCache(store, keep), removePartialFiles(store))
}

// findNeeded returns the objects that the states consist of. It passes over what is missing.
func (o *objects) findNeeded(states []ID) (map[digest]bool, error) {
	if err := o.refresh(); err != nil {
		return nil, err
	}
	needed, visited := map[digest]bool{}, map[digest]bool{}
	for _, state := range states {
		if err := o.mark(state.root(), needed, visited); err != nil {
			return nil, err
		}
	}
	return needed, nil
}

// mark adds to needed every object that an entry leads to. visited has the folders that are done: a file
// may have the same content as a folder's tree, so needed cannot tell.
func (o *objects) mark(entry Entry, needed, visited map[digest]bool) error {
	if entry.Kind == LeftOut {
		return nil
	}
	needed[entry.object] = true
	if entry.Kind != Folder || visited[entry.object] {
		return nil
	}
	visited[entry.object] = true
	children, err := o.tree(entry)
	if err != nil && !errors.Is(err, ErrMissing) {
		return err
	}
	for _, c := range children {
		if err := o.mark(c.Entry, needed, visited); err != nil {
			return err
		}
	}
	return nil
}

// repack replaces the named packs with one that has the objects to keep. The caller must hold the exclusive lock.
func (o *objects) repack(names []string, keep func(digest) bool) error {
	if err := o.copyPacks(o.dir, names, keep); err != nil {
		return err
	}
	for _, name := range names {
		if err := os.Remove(filepath.Join(o.dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// copyPacks writes a pack into dir with the objects to keep from the named packs.
func (o *objects) copyPacks(dir string, names []string, keep func(digest) bool) error {
	pack := &packWriter{dir: dir}
	defer pack.discard()
	for _, name := range names {
		if err := o.copyObjects(pack, filepath.Join(o.dir, name), keep); err != nil {
			return err
		}
	}
	return pack.commit()
}

func (o *objects) copyObjects(to *packWriter, from string, keep func(digest) bool) error {
	listed, err := readPackIndex(from)
	if err != nil && !errors.Is(err, ErrMissing) {
		return err
	}
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	for _, object := range listed {
		// Of two copies, the index has the newer. The older may have been replaced because it was damaged.
		if path, _, _ := o.locate(object.id); path != from || !keep(object.id) {
			continue
		}
		stored, err := readAt(file, object.offset, object.length)
		if err != nil {
			return err
		}
		if err := to.add(object.id, stored, object.size); err != nil {
			return err
		}
	}
	return nil
}

// tidy removes what killed processes have left, and joins small packs. It does nothing while another process writes.
// A failure is not reported, since it only leaves the store as it was.
func (s *Store) tidy() {
	if _, err := os.Stat(s.dir); err != nil {
		return
	}
	unlock, err := tryLock(s.options.Dir, exclusive)
	if err != nil {
		return
	}
	defer unlock()
	if errors.Join(removePartialFiles(s.dir), s.objects.refresh()) != nil {
		return
	}
	names, _ := s.objects.listPacks()
	small := slices.DeleteFunc(names, func(name string) bool {
		info, err := os.Stat(filepath.Join(s.objects.dir, name))
		return err != nil || info.Size() >= smallPackBytes
	})
	if len(small) > maxSmallPacks {
		_ = s.objects.repack(small, func(digest) bool { return true })
	}
}

// removePartialFiles removes the files whose writers were killed. The caller must hold the exclusive lock.
func removePartialFiles(store string) (err error) {
	for _, dir := range []string{store, packsDir(store)} {
		files, failure := os.ReadDir(dir)
		err = errors.Join(err, unlessAbsent(failure))
		for _, file := range files {
			if strings.HasPrefix(file.Name(), partialPrefix) {
				err = errors.Join(err, os.Remove(filepath.Join(dir, file.Name())))
			}
		}
	}
	return err
}
