package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// access is what a command may do with a path and all that lies below it.
type access int

const (
	readable access = iota
	hidden
	writable
	// protected is readable inside writable. Landlock cannot enforce that, so there it is left to the guard.
	protected
)

// A layout says what one command may do with each path. The deepest entry above a path decides, and a path with no entry
// above it is readable. The paths hold no symbolic links, except that a readable entry may lead through one.
type layout map[string]access

// accessOf returns the access to a path, and the entry that decides it.
func (l layout) accessOf(path string) (_ access, entry string) {
	for {
		// This is filepath.Dir without the cleaning, which would be a good part of a command's cost.
		parent := path[:max(strings.LastIndexByte(path, '/'), min(len(path), 1))]
		if access, found := l[path]; found || parent == path {
			return access, path
		}
		path = parent
	}
}

func (l layout) is(path string, want access) bool {
	access, _ := l.accessOf(path)
	return access == want
}

// paths returns the entries' paths, each folder before what it holds.
func (l layout) paths() []string { return slices.Sorted(maps.Keys(l)) }

// hide hides each path that is not hidden yet.
func (l layout) hide(paths []string) {
	for _, path := range paths {
		if !l.is(path, hidden) {
			l[path] = hidden
		}
	}
}

// protect protects each path that is writable so far.
func (l layout) protect(paths []string) {
	for _, path := range paths {
		switch access, entry := l.accessOf(path); {
		case access == writable && entry == path:
			l[path] = readable
		case access == writable:
			l[path] = protected
		}
	}
}

// hidesBelow reports whether an existing path below dir is hidden.
func (l layout) hidesBelow(dir string) bool {
	for path, access := range l {
		if access == hidden && path != dir && isWithin(dir, path) && exists(path) {
			return true
		}
	}
	return false
}

// foldersAbove returns the folders between a path and the writable entry that holds it, the outermost first. A command
// that could rename one of them would take the path out of its entry.
func (l layout) foldersAbove(path string) (folders []string) {
	access, entry := l.accessOf(filepath.Dir(path))
	for dir := filepath.Dir(path); access == writable && dir != entry; dir = filepath.Dir(dir) {
		folders = append(folders, dir)
	}
	slices.Reverse(folders)
	return folders
}

// pinned returns the folders above all entries, which must not be renamed, each before what it holds.
func (l layout) pinned() (folders []string) {
	for path := range l {
		if above := l.foldersAbove(path); len(above) > 0 && exists(path) {
			folders = append(folders, above...)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// isWithin reports whether path is dir or lies below it. Both are clean and absolute.
func isWithin(dir, path string) bool {
	rest, found := strings.CutPrefix(path, dir)
	return found && (rest == "" || rest[0] == filepath.Separator || dir == string(filepath.Separator))
}

func isWithinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return isWithin(dir, path) })
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// maxLinks is how many symbolic links Linux follows in one path.
const maxLinks = 40

// resolve returns an absolute path without its symbolic links. The path need not exist.
func resolve(path string) string {
	resolved, _ := resolveWithLinks(path)
	return resolved
}

// resolveWithLinks is resolve, and also returns the links that it followed.
func resolveWithLinks(path string) (resolved string, links []string) {
	const separator = string(filepath.Separator)
	resolved = separator
	for rest := strings.Split(path, separator); len(rest) > 0; {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil || len(links) == maxLinks {
			resolved = next
			continue
		}
		links = append(links, next)
		if filepath.IsAbs(target) {
			resolved = separator
		}
		rest = append(strings.Split(target, separator), rest...)
	}
	return resolved, links
}
