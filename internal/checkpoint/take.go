package checkpoint

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"agent/internal/crash"
)

// Take records the workspace as it is now, durably, and holds the state for holder, which is a session's ID.
// Files that one of the earlier states holds are recorded even if they are ignored by now. An empty ID holds none.
func (s *Store) Take(ctx context.Context, holder string, earlier ...ID) (ID, error) {
	select {
	case s.taking <- struct{}{}:
		defer func() { <-s.taking }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if s.cache == nil {
		s.tidy()
		s.cache = loadStatCache(s.dir)
		s.cache.adoptRules(s.secretRulesDigest(), s.IsSecret)
	}
	unlock, err := s.beginWriting(ctx, holder)
	if err != nil {
		return "", err
	}
	defer unlock()
	workspace, err := os.OpenRoot(s.options.Workspace)
	if err != nil {
		return "", err
	}
	defer workspace.Close()

	if !s.objects.stillHas(s.cache.packs) {
		s.cache.prune(s.objects.has)
	}
	began := time.Now()
	folders, err := s.walk(ctx, workspace, earlier)
	if err != nil {
		return "", err
	}
	root, err := s.record(ctx, workspace, folders)
	if err != nil {
		return "", err
	}
	if err := cmp.Or(addHolds(s.dir, holder, idOf(root)), s.objects.refresh()); err != nil {
		return "", err
	}
	s.cache.packs = s.objects.packNames()
	s.cache.update(s.dir, folders, began)
	return idOf(root), nil
}

// secretRulesDigest names the rules that make a file secret. It is zero if they have no name.
func (s *Store) secretRulesDigest() digest {
	if s.options.SecretRules == nil {
		return digest{}
	}
	return sha256.Sum256([]byte(s.options.SecretRules()))
}

// newGroup returns a group for work on files. Such work also waits for the disk, so it has a few goroutines to spare.
func newGroup(ctx context.Context) (*errgroup.Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0)+2, 12))
	return group, ctx
}

// recorder writes the objects of one state.
type recorder struct {
	store     *Store
	workspace *os.Root
	pack      *packWriter
	fileBytes int64
}

// record writes what the store lacks of the folders that a walk has found, and returns the workspace's entry.
func (s *Store) record(ctx context.Context, workspace *os.Root, folders []*folder) (Entry, error) {
	fileBytes, err := s.limits.leaveOutLargeFiles(folders)
	if err != nil {
		return Entry{}, err
	}
	r := recorder{s, workspace, &packWriter{dir: s.objects.dir}, fileBytes}
	defer r.pack.discard()

	group, ctx := newGroup(ctx)
	for _, f := range folders {
		var stale []*item
		for i := range f.items {
			if f.items[i].stale {
				stale = append(stale, &f.items[i])
			}
		}
		for batch := range slices.Chunk(stale, 64) {
			group.Go(func() error {
				defer crash.Guard()
				return r.writeFiles(ctx, f.path, batch)
			})
		}
	}
	if err := group.Wait(); err != nil {
		return Entry{}, err
	}
	root := Entry{Kind: Folder}
	root.object, err = r.writeTree(folders[0])
	if err != nil {
		return Entry{}, err
	}
	return root, r.pack.commit()
}

// leaveOutLargeFiles leaves out the largest files until the rest fit, and returns the size that a file may have.
func (l limits) leaveOutLargeFiles(folders []*folder) (fileBytes int64, err error) {
	for fileBytes = l.fileBytes; fileBytes >= l.leastFileBytes; fileBytes /= 2 {
		total := int64(0)
		for _, f := range folders {
			for i := range f.items {
				switch it := &f.items[i]; {
				case it.entry.Kind != File:
				case it.entry.Size > fileBytes:
					it.entry, it.stale = leaveOut(it.stat, TooLarge), false
				default:
					total += it.entry.Size
				}
			}
		}
		if total <= l.totalBytes {
			return fileBytes, nil
		}
	}
	return 0, fmt.Errorf("%w: its small files alone take more than %s", ErrTooLarge, humanize.IBytes(uint64(l.totalBytes)))
}

// writeFiles reads stale items of one folder, and gives them their entries.
func (r recorder) writeFiles(ctx context.Context, path string, items []*item) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	dir, err := openFolder(r.workspace, path)
	if err != nil {
		for _, it := range items {
			it.entry = unreadEntry(it.stat, err)
		}
		return nil
	}
	defer dir.Close()
	for _, it := range items {
		if err := errors.Join(r.writeFile(dir, it), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (r recorder) writeFile(dir *os.Root, it *item) error {
	version, _, err := readVersion(dir, it.name, r.fileBytes)
	wasLink := !it.stat.mode.IsRegular()
	holdsSecret := r.store.options.HoldsSecret
	switch {
	case err != nil:
		it.entry = unreadEntry(it.stat, err)
	case version.Kind == Absent, version.Kind == File && wasLink: // Nobody has asked whether that file is secret.
		it.entry = unreadEntry(it.stat, errReplaced)
	case holdsSecret != nil && holdsSecret(version.Data):
		it.entry = leaveOut(it.stat, Secret)
	default:
		it.entry = version.entry()
		return r.store.objects.write(r.pack, it.entry.object, version.Data)
	}
	return nil
}

// unreadEntry returns the entry for a path that could not be read.
func unreadEntry(stat fileStat, err error) Entry {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Entry{}
	case errors.Is(err, errOversized):
		return leaveOut(stat, TooLarge)
	}
	return leaveOut(stat, Unreadable)
}

// writeTree writes the trees of a folder and of all the folders in it.
func (r recorder) writeTree(f *folder) (id digest, err error) {
	children := make(tree, 0, len(f.items))
	for i := range f.items {
		it := &f.items[i]
		switch {
		case it.folder == nil:
		case it.folder.failure != nil:
			it.entry = unreadEntry(it.stat, it.folder.failure)
		default:
			it.entry.object, err = r.writeTree(it.folder)
			if err != nil {
				return id, err
			}
		}
		if it.entry.Kind != Absent {
			children = append(children, child{it.name, it.entry})
		}
	}
	data := children.encode()
	id = sha256.Sum256(data)
	return id, r.store.objects.write(r.pack, id, data)
}
