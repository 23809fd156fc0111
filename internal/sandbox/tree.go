package sandbox

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

const (
	// maxFolders bounds the search of the projects. The folders nearest to their tops come first.
	maxFolders = 20_000
	// polledFolders is how many folders are checked by their stamps alone. Small projects thus use none of the user's
	// inotify watches.
	polledFolders = 256
)

// findings is what a search of the projects found. The paths hold no symbolic links.
type findings struct {
	hidden, protected []string
	// repositories holds each entry named .git, and each other folder that git would take for a git directory.
	repositories []string
	// incomplete says that the search stopped at maxFolders.
	incomplete bool
}

// A tree searches the projects for files to hide and to protect. It remembers each folder, and reads only those that
// have changed since the last search.
type tree struct {
	tops            []*folder
	denied          []string
	skipped         map[string]bool
	hides, protects func(path string) bool
	watcher         watcher
	// seenHidden keeps a file hidden after a command has put its folder out of the search's reach.
	seenHidden map[string]bool
}

type folder struct {
	path  string
	stamp stamp
	// current says that the fields below were right when the folder had that stamp.
	current bool
	// quiet says that the watcher has seen no change since then.
	quiet      bool
	subfolders []*folder
	found      findings
	// hiddenLinks holds the symbolic links whose targets are to be hidden.
	hiddenLinks []string
}

func newTree(places *places, hides, protects func(path string) bool) *tree {
	never := func(string) bool { return false }
	t := &tree{denied: places.denied, hides: never, protects: never, skipped: map[string]bool{}, seenHidden: map[string]bool{}}
	if hides != nil {
		t.hides = hides
	}
	if protects != nil {
		t.protects = protects
	}
	for _, path := range slices.Concat(places.projects, places.caches, places.hidden, []string{places.temp, "/proc", "/sys", "/dev"}) {
		t.skipped[path] = true
	}
	for _, path := range places.projects {
		t.tops = append(t.tops, &folder{path: path})
	}
	return t
}

func (t *tree) close() { t.watcher.close() }

// survey returns what the projects hold now.
func (t *tree) survey() (all findings) {
	t.watcher.markChanged()
	queue := slices.Clone(t.tops)
	for i := 0; i < min(len(queue), maxFolders); i++ {
		f := queue[i]
		if !f.quiet {
			// The watch comes first, so that it reports any change that the reading misses.
			isWatched := i >= polledFolders && t.watcher.add(f)
			t.refresh(f)
			f.quiet = isWatched
		}
		queue = append(queue, f.subfolders...)
		all.protected = append(all.protected, f.found.protected...)
		all.repositories = append(all.repositories, f.found.repositories...)
		all.hidden = append(all.hidden, f.found.hidden...)
		for _, link := range f.hiddenLinks {
			if info, err := os.Stat(link); err == nil && (info.Mode().IsRegular() || info.IsDir() && coversFolder(t.hides, link)) {
				all.hidden = append(all.hidden, resolve(link))
			}
		}
	}
	for _, path := range t.denied {
		if exists(path) {
			all.hidden = append(all.hidden, path)
		}
	}
	all.incomplete = len(queue) > maxFolders

	maps.DeleteFunc(t.seenHidden, func(path string, _ bool) bool {
		info, err := os.Lstat(path)
		return errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular()
	})
	for _, path := range all.hidden {
		t.seenHidden[path] = true
	}
	all.hidden = slices.Sorted(maps.Keys(t.seenHidden))
	return all
}

// refresh reads a folder if its stamp has changed.
func (t *tree) refresh(f *folder) {
	info, err := os.Lstat(f.path)
	if err != nil || !info.IsDir() {
		*f = folder{path: f.path}
		return
	}
	stamp := stampOf(info)
	if f.current && stamp == f.stamp {
		return
	}
	known := map[string]*folder{}
	if stamp.ID == f.stamp.ID {
		for _, subfolder := range f.subfolders {
			known[subfolder.path] = subfolder
		}
	}
	*f = folder{path: f.path, stamp: stamp, current: stamp.isSettled()}
	entries, err := os.ReadDir(f.path)
	if errors.Is(err, fs.ErrPermission) {
		// A command could give itself the permission, and read what this search has missed.
		f.found.hidden = []string{f.path}
		return
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	if has("HEAD") && (has("objects") && has("refs") || has("commondir")) {
		f.found.repositories = []string{f.path}
	}
	for _, entry := range entries {
		path := filepath.Join(f.path, entry.Name())
		if !t.classify(f, path, entry) {
			continue
		}
		if known[path] == nil {
			known[path] = &folder{path: path}
		}
		f.subfolders = append(f.subfolders, known[path])
	}
}

// classify records what is special about an entry of f, and reports whether it is a folder to search.
func (t *tree) classify(f *folder, path string, entry fs.DirEntry) (search bool) {
	matches := func(test func(string) bool) bool { return test(path) && (!entry.IsDir() || coversFolder(test, path)) }
	switch {
	case t.skipped[path]:
		return false
	case entry.Name() == ".git":
		f.found.repositories = append(f.found.repositories, path)
		return false
	case !matches(t.hides):
	case entry.Type() == fs.ModeSymlink:
		f.hiddenLinks = append(f.hiddenLinks, path)
	default:
		f.found.hidden = append(f.found.hidden, path)
		return false
	}
	if matches(t.protects) {
		f.found.protected = append(f.found.protected, path)
	}
	return entry.IsDir() && entry.Name() != "node_modules"
}

// coversFolder reports whether a test holds for whatever a folder may contain. It does not for a Python environment
// that is named .env.
func coversFolder(test func(string) bool, path string) bool { return test(filepath.Join(path, "any")) }
