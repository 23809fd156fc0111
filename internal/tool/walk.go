package tool

import (
	"context"
	"fmt"
	"io/fs"
	"iter"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"agent/internal/ignore"
	"agent/internal/policy"
	"agent/internal/transcript"
)

// files yields, in order, the files that a search may see at most depth levels under root, each with its path
// relative to root. It skips what git ignores, what the policy withholds, and links to directories.
func (env Env) files(ctx context.Context, root resolvedPath, depth int) iter.Seq2[string, resolvedPath] {
	return env.filesAndLinks(ctx, root, depth, func(skippedLink) {})
}

// skippedLink is a link that a search did not follow. It leads to a directory, or to
// a file that would need an approval of its own.
type skippedLink struct {
	// rel is the link's path from the root of the search.
	rel, shown string
	toDir      bool
}

// filesAndLinks is like files, but also calls skipped for each link that it does not follow.
func (env Env) filesAndLinks(ctx context.Context, root resolvedPath, depth int, skipped func(skippedLink)) iter.Seq2[string, resolvedPath] {
	return func(yield func(string, resolvedPath) bool) {
		w := walker{env: env, root: root, yield: yield, skipped: skipped}
		w.walk(ctx, "", ignore.Above(root.path, env.Workspace), depth)
	}
}

type walker struct {
	env     Env
	root    resolvedPath
	yield   func(string, resolvedPath) bool
	skipped func(skippedLink)
	// showIgnored is set if the root holds nothing but ignored files. The search must then be meant for those.
	showIgnored bool
}

// walk visits the directory at rel, and reports whether to go on.
func (w *walker) walk(ctx context.Context, rel string, rules ignore.Rules, depth int) bool {
	dir := filepath.Join(w.root.path, rel)
	entries, _ := os.ReadDir(dir) // A directory that cannot be read holds nothing to find.
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	if has(".git") {
		rules = ignore.Rules(nil).With(dir, ".git/info/exclude")
	}
	if has(".gitignore") {
		rules = rules.With(dir, ".gitignore")
	}
	ignored := func(e fs.DirEntry) bool {
		return e.Name() == ".git" || !w.showIgnored && rules.Match(filepath.Join(dir, e.Name()), e.IsDir())
	}
	if rel == "" && w.root.shown != "." {
		w.showIgnored = !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != ".gitignore" && !ignored(e) })
	}
	for _, entry := range entries {
		name := path.Join(rel, entry.Name())
		switch {
		case ctx.Err() != nil:
			return false
		case ignored(entry):
		case entry.IsDir():
			if depth > 1 && !w.walk(ctx, name, rules, depth-1) {
				return false
			}
		default:
			if file, ok := w.file(name, entry); ok && !w.yield(name, file) {
				return false
			}
		}
	}
	return true
}

func (w *walker) file(rel string, entry fs.DirEntry) (resolvedPath, bool) {
	file := resolvedPath{path: filepath.Join(w.root.path, rel), named: path.Join(w.root.named, rel), workspace: w.root.workspace}
	file.shown = w.env.displayPath(file.path)
	if w.env.Policy.Withholds(file.access("read")) {
		return file, false
	}
	if entry.Type()&fs.ModeSymlink == 0 {
		return file, entry.Type().IsRegular()
	}
	// The permission to search the root does not cover the target of a link in it.
	target, err := w.env.resolvePath(file.path)
	if err != nil || w.env.Policy.Withholds(target.access("read")) {
		return file, false
	}
	_, inside := within(w.root.path, target.path)
	if target.isDir() {
		// A link to one of its own parents within the search hides no files, so it is not reported.
		if _, above := within(target.path, file.path); !inside || !above {
			w.skipped(skippedLink{rel, file.shown, true})
		}
		return file, false
	}
	if _, err := target.statRegular(); err != nil {
		return file, false
	}
	if !inside && w.env.Policy.Judge(target.access("read")).Effect != policy.Allow {
		w.skipped(skippedLink{rel, file.shown, false})
		return file, false
	}
	file.path = target.path
	return file, true
}

// nameList collects the first few names for a remark, and counts the rest.
type nameList struct {
	names []string
	count int
}

func (l *nameList) add(name string) {
	const listed, nameBytes = 8, 80
	l.count++
	if l.count <= listed {
		l.names = append(l.names, Clip(transcript.Line(toUTF8([]byte(name))), nameBytes))
	}
}

// remark formats the names into a line in brackets, or returns "" if there are none. format has one %s.
func (l *nameList) remark(format string) string {
	if l.count == 0 {
		return ""
	}
	names := strings.Join(l.names, ", ")
	if more := l.count - len(l.names); more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	return "[" + fmt.Sprintf(format, names) + "]\n"
}

const skippedLinksRemark = "Symbolic links that were not followed: %s. To search one, give it as path."

// Paths lists the files that a search of the workspace may see, and their folders with a final slash. It stops at
// about limit entries, or when ctx ends.
func Paths(ctx context.Context, env Env, limit int) (paths []string, complete bool, err error) {
	root, err := env.resolvePath(".")
	if err != nil {
		return nil, false, err
	}
	listed := map[string]bool{".": true}
	done := 0
	for _, depth := range []int{1, 2, math.MaxInt} { // Shallow levels come first, so that one huge folder cannot use up the limit.
		for name := range env.files(ctx, root, depth) {
			if strings.Count(name, "/") < done {
				continue
			}
			if len(paths) >= limit {
				return paths, false, nil
			}
			for dir := path.Dir(name); !listed[dir]; dir = path.Dir(dir) {
				paths, listed[dir] = append(paths, dir+"/"), true
			}
			paths = append(paths, name)
		}
		done = depth
	}
	return paths, ctx.Err() == nil, nil
}
