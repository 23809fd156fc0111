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
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"agent/internal/crash"
	"agent/internal/ignore"
)

// folder is a folder as a walk has found it.
type folder struct {
	path string
	// items are sorted by name.
	items []item
	// failure is why the folder could not be listed.
	failure error
}

// item is an entry of a folder.
type item struct {
	name string
	stat fileStat
	// entry lacks its object if the item is stale or a folder.
	entry Entry
	// stale says that the item is a file or a link which must be read.
	stale  bool
	folder *folder
}

// scope is what decides which entries of a folder are ignored.
type scope struct {
	rules      ignore.Rules
	repository *ignore.Repository
	// ignored says that the folder itself is ignored, and was entered only for the tracked files in it.
	ignored bool
	// earlier returns the folder's contents in the states whose files stay recorded.
	earlier func() []tree
}

// walker lists a workspace in parallel. It reads no file but git's rules, so it reaches the limit on entries quickly.
type walker struct {
	store *Store
	// workspace and own are absolute paths without links.
	workspace string
	own       []string
	group     *errgroup.Group
	entries   atomic.Int64

	mu      sync.Mutex
	folders []*folder
}

// walk returns all the folders to record. The first is the workspace.
func (s *Store) walk(ctx context.Context, workspace *os.Root, earlier []ID) ([]*folder, error) {
	w := &walker{store: s, workspace: withoutLinks(s.options.Workspace), own: []string{withoutLinks(s.options.Dir)}}
	for _, dir := range s.options.Own {
		w.own = append(w.own, withoutLinks(dir))
	}
	if slices.Contains(w.own, w.workspace) {
		return nil, errors.New("the workspace is one of the agent's own folders, which checkpoints leave out")
	}
	top := scope{earlier: w.lazyTrees(func() (roots []Entry) {
		for _, state := range earlier {
			if state != "" {
				roots = append(roots, state.root())
			}
		}
		return roots
	})}
	top.repository, top.rules = ignore.Enclosing(w.workspace)

	dir, err := openListing(workspace)
	if err != nil {
		return nil, err
	}
	defer dir.close()
	w.group, ctx = newGroup(ctx)
	root := &folder{}
	w.group.Go(func() error {
		defer crash.Guard()
		return w.visit(ctx, dir, root, top)
	})
	if err := w.group.Wait(); err != nil {
		return nil, err
	}
	return w.folders, root.failure
}

// withoutLinks resolves the links in a path, if it exists.
func withoutLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// lazyTrees returns a function that reads a folder of the earlier states once. A folder that is lost counts as empty.
func (w *walker) lazyTrees(entries func() []Entry) func() []tree {
	return sync.OnceValue(func() (trees []tree) {
		for _, entry := range slices.Compact(entries()) {
			children, _ := w.store.objects.tree(entry)
			trees = append(trees, children)
		}
		return trees
	})
}

// visit fills in a folder, and starts on the folders in it.
func (w *walker) visit(ctx context.Context, dir listing, f *folder, in scope) error {
	f.items, f.failure = w.list(ctx, dir)
	if errors.Is(f.failure, ErrTooLarge) {
		return f.failure
	}
	w.mu.Lock()
	w.folders = append(w.folders, f)
	w.mu.Unlock()

	absolute := filepath.Join(w.workspace, filepath.FromSlash(f.path))
	in = in.enter(absolute, f)
	prefix := strings.TrimSuffix(absolute, string(filepath.Separator)) + string(filepath.Separator)
	cached := w.store.cache.folders[f.path]
	for i := range f.items {
		it := &f.items[i]
		path, mode := prefix+it.name, it.stat.mode
		ignored := in.ignored || in.rules.Match(path, mode.IsDir())
		switch {
		case isGit(it.name), slices.Contains(w.own, path):
			it.entry = leaveOut(it.stat, Internal)
		case ignored && !in.tracks(path, it.name):
			it.entry = leaveOut(it.stat, Ignored)
		case mode.IsDir():
			inner := scope{in.rules, in.repository, ignored, w.lazyTrees(func() []Entry { return in.recordedEarlier(it.name) })}
			it.entry, it.folder = Entry{Kind: Folder, Mode: mode.Perm()}, &folder{path: join(f.path, it.name)}
			if err := w.descend(ctx, dir, it, inner); err != nil {
				return err
			}
		case mode.IsRegular(), mode&fs.ModeSymlink != 0:
			for len(cached) > 0 && cached[0].name < it.name {
				cached = cached[1:]
			}
			w.judgeFile(f, it, cached)
		default:
			it.entry = leaveOut(it.stat, Special)
		}
	}
	return ctx.Err()
}

// descend visits a folder in parent, in another goroutine if one is free.
func (w *walker) descend(ctx context.Context, parent listing, it *item, in scope) error {
	dir, err := parent.open(it.name)
	if err != nil {
		it.folder.failure = err
		return nil
	}
	visit := func() error {
		defer dir.close()
		return w.visit(ctx, dir, it.folder, in)
	}
	started := w.group.TryGo(func() error {
		defer crash.Guard()
		return visit()
	})
	if started {
		return nil
	}
	return visit()
}

// list returns a folder's items with their names and stats.
func (w *walker) list(ctx context.Context, dir listing) (items []item, err error) {
	for more := true; more; {
		known := len(items)
		items, more, err = dir.appendNext(items)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if limit := w.store.limits.entries; w.entries.Add(int64(len(items)-known)) > limit {
			return nil, fmt.Errorf("%w: it has more than %s files and folders, not counting those in ignored folders", ErrTooLarge, humanize.Comma(limit))
		}
	}
	items = slices.DeleteFunc(items, func(it item) bool { return isRestoreTemp(it.name) })
	slices.SortFunc(items, func(a, b item) int { return strings.Compare(a.name, b.name) })
	return items, nil
}

// judgeFile gives a file or a link its entry, or marks it as stale. If the cache knows the file, it is first in cached.
func (w *walker) judgeFile(f *folder, it *item, cached []cachedFile) {
	known := len(cached) > 0 && cached[0].name == it.name && cached[0].stat == it.stat
	vetted := known && w.store.cache.vetted
	switch {
	case !it.stat.mode.IsRegular():
		// Some systems do not give the length of a link's target as its size, so a link is always read.
		it.stale = true
	case !vetted && (w.store.cache.secrets[it.stat.acrossRename()] != "" || w.store.IsSecret(join(f.path, it.name))):
		it.entry = leaveOut(it.stat, Secret)
	default:
		it.entry, it.stale = Entry{Kind: File, Mode: it.stat.mode.Perm(), Size: it.stat.size}, !known
		if known {
			it.entry.object = cached[0].object
		}
	}
}

// enter returns the scope with what the folder's own .git and .gitignore add. A repository inherits no rules.
func (in scope) enter(absolute string, f *folder) scope {
	has := func(name string) bool {
		_, found := slices.BinarySearchFunc(f.items, name, func(it item, name string) int { return strings.Compare(it.name, name) })
		return found
	}
	if has(".git") {
		in.repository = ignore.OpenRepository(absolute)
		in.rules, in.ignored = in.repository.Rules, false
	}
	if has(".gitignore") {
		in.rules = in.rules.With(absolute, ".gitignore")
	}
	return in
}

// recordedEarlier returns what the earlier states have recorded under a name in the folder.
func (in scope) recordedEarlier(name string) (entries []Entry) {
	for _, children := range in.earlier() {
		if entry := children.find(name); entry.Kind != Absent && entry.Kind != LeftOut {
			entries = append(entries, entry)
		}
	}
	return entries
}

// tracks reports whether an entry is recorded even if it is ignored, because git or an earlier state has it.
func (in scope) tracks(absolute, name string) bool {
	return len(in.recordedEarlier(name)) > 0 || in.repository != nil && in.repository.Tracks(absolute)
}
