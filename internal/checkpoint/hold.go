package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Hold keeps states on disk until holder is released. If one of them is missing, it holds none.
func (s *Store) Hold(holder string, states ...ID) error {
	if len(states) == 0 {
		return nil
	}
	for _, state := range states {
		if _, err := s.objects.tree(state.root()); err != nil {
			return err
		}
	}
	unlock, err := s.beginWriting(context.Background(), holder)
	if err != nil {
		return err
	}
	defer unlock()
	pack := &packWriter{dir: s.objects.dir}
	defer pack.discard()
	for _, state := range states {
		if err := s.objects.save(pack, state.root()); err != nil {
			return err
		}
	}
	if err := pack.commit(); err != nil {
		return err
	}
	return addHolds(s.dir, holder, states...)
}

// beginWriting takes the shared lock and brings the index up to date. It also registers the holder, so that
// releasing it removes whatever a process that is killed from now on leaves behind.
func (s *Store) beginWriting(ctx context.Context, holder string) (unlock func(), err error) {
	if err := checkHolders(holder); err != nil {
		return nil, err
	}
	unlock, err = lock(ctx, s.options.Dir, shared)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(os.MkdirAll(s.objects.dir, 0o700), addHolds(s.dir, holder), s.objects.refresh()); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// Adopt moves what holder holds in other workspaces' stores into this one, for a session whose folder was renamed.
func (s *Store) Adopt(holder string) error {
	stores, err := storesOf(s.options.Dir, holder)
	stores = slices.DeleteFunc(stores, func(store string) bool { return store == s.dir })
	if err != nil {
		return err
	}
	for _, store := range stores {
		if err := s.copyHolds(store, holder); err != nil {
			return err
		}
	}
	return releaseIn(s.options.Dir, stores, []string{holder})
}

// copyHolds makes holder hold in this store what it holds in another.
func (s *Store) copyHolds(store, holder string) error {
	unlock, err := s.beginWriting(context.Background(), holder)
	if err != nil {
		return err
	}
	defer unlock()
	states, err := readHolds(store, holder)
	if err != nil {
		return err
	}
	source := newObjects(store)
	needed, err := source.findNeeded(states)
	if err != nil {
		return err
	}
	lacking := func(id digest) bool { return needed[id] && !s.objects.has(id) }
	if err := source.copyPacks(s.objects.dir, source.packs, lacking); err != nil {
		return err
	}
	return addHolds(s.dir, holder, states...)
}

// Release ends the holders' holds in every store in dir, and deletes all that nobody else holds.
// If it fails or is killed, calling it again finishes the work.
func Release(dir string, holders ...string) error {
	stores, err := storesOf(dir, holders...)
	if err != nil {
		return err
	}
	return releaseIn(dir, stores, holders)
}

func releaseIn(dir string, stores, holders []string) error {
	if len(stores) == 0 {
		return nil
	}
	unlock, err := lock(context.Background(), dir, exclusive)
	if err != nil {
		return err
	}
	defer unlock()
	for _, store := range stores {
		err = errors.Join(err, release(store, holders))
	}
	return err
}

func release(store string, holders []string) error {
	files, err := os.ReadDir(holdersDir(store))
	if err != nil {
		return unlessAbsent(err)
	}
	var kept []ID
	remaining := 0
	for _, file := range files {
		if slices.Contains(holders, file.Name()) {
			continue
		}
		states, err := readHolds(store, file.Name())
		if err != nil {
			return err
		}
		kept, remaining = append(kept, states...), remaining+1
	}
	if err := collect(store, kept); err != nil {
		return err
	}
	if remaining == 0 {
		return os.RemoveAll(store)
	}
	for _, holder := range holders {
		err = errors.Join(err, unlessAbsent(os.Remove(filepath.Join(holdersDir(store), holder))))
	}
	return err
}

// storesOf returns the folders of the stores in dir that know one of the holders.
func storesOf(dir string, holders ...string) (stores []string, err error) {
	if err := checkHolders(holders...); err != nil {
		return nil, err
	}
	folders, err := os.ReadDir(dir)
	for _, folder := range folders {
		store := filepath.Join(dir, folder.Name())
		if slices.ContainsFunc(holders, func(holder string) bool {
			_, err := os.Lstat(filepath.Join(holdersDir(store), holder))
			return err == nil
		}) {
			stores = append(stores, store)
		}
	}
	return stores, unlessAbsent(err)
}

func holdersDir(store string) string { return filepath.Join(store, "holders") }

// checkHolders fails unless each name can be that of a file.
func checkHolders(holders ...string) error {
	for _, holder := range holders {
		if holder == "." || !filepath.IsLocal(holder) || filepath.Base(holder) != holder {
			return fmt.Errorf("%q cannot hold checkpoints, as it is not a session's ID", holder)
		}
	}
	return nil
}

func readHolds(store, holder string) (states []ID, err error) {
	data, err := os.ReadFile(filepath.Join(holdersDir(store), holder))
	for state := range strings.FieldsSeq(string(data)) {
		states = append(states, ID(state))
	}
	return states, unlessAbsent(err)
}

// addHolds durably adds states to a holder's file, which it creates if need be.
func addHolds(store, holder string, states ...ID) error {
	held, err := readHolds(store, holder)
	if err := cmp.Or(err, os.MkdirAll(holdersDir(store), 0o700)); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(holdersDir(store), holder), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	var lines []byte
	for _, state := range states {
		if !slices.Contains(held, state) {
			// The line end comes first, so that a line which a crash cut short does not spoil the next.
			lines = append(lines, "\n"+state...)
		}
	}
	if len(lines) == 0 {
		return file.Close()
	}
	_, err = file.Write(lines)
	err = cmp.Or(err, file.Sync(), file.Close())
	if len(held) == 0 {
		for _, dir := range []string{holdersDir(store), store, filepath.Dir(store)} {
			syncDir(dir)
		}
	}
	return err
}

// unlessAbsent returns err, unless it says that a file does not exist.
func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
