package project

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The limits on the search of one folder, such as .claude/commands, which a link can make very large.
const (
	maxFolderDepth   = 6
	maxFolderEntries = 5000
)

// collection holds the entries of one kind, such as "skills". Of two with the same name, the first is kept.
type collection[T any] struct {
	report *report
	kind   string
	limit  int

	items map[string]T
	files map[string]source
	full  bool
}

func newCollection[T any](r *report, kind string, limit int) *collection[T] {
	return &collection[T]{report: r, kind: kind, limit: limit, items: map[string]T{}, files: map[string]source{}}
}

// add reports whether the item is kept.
func (c *collection[T]) add(file source, name string, item T) bool {
	first, taken := c.files[name]
	switch {
	case taken && first.path == file.path: // The workspace is the home folder.
	case taken:
		c.report.skip(file, "", first.shown+" has the same name")
	case c.full:
		c.report.skip(file, "", fmt.Sprintf("the limit of %d %s is reached", c.limit, c.kind))
	case len(c.items) == c.limit:
		c.full = true
		c.report.fail(file, fmt.Errorf("the limit of %d %s is reached, which holds for those after it too", c.limit, c.kind))
	default:
		c.items[name], c.files[name] = item, file
		return true
	}
	return false
}

// sorted returns the items in the order of their names.
func (c *collection[T]) sorted() (items []T) {
	for _, name := range slices.Sorted(maps.Keys(c.items)) {
		items = append(items, c.items[name])
	}
	return items
}

// inRepository returns the named folders in the workspace and in each folder above it, the nearest first.
func (p *Project) inRepository(names ...string) (folders []source) {
	for _, dir := range p.repositoryFolders() {
		for _, name := range names {
			folders = append(folders, dir.join(name))
		}
	}
	return folders
}

// walk calls visit with top and each folder below it, level by level, and with the files in that folder.
// It leaves out hidden entries, and the subfolders of a folder for which visit returns false.
func (r *report) walk(top source, visit func(folder source, files []source) bool) {
	visited, count := map[string]bool{}, 0
	for queue := []source{top}; len(queue) > 0; queue = queue[1:] {
		folder := queue[0]
		path, err := folder.resolve()
		if err != nil || visited[path] {
			r.fail(folder, err)
			continue
		}
		visited[path] = true
		entries, err := os.ReadDir(path)
		r.fail(folder, err)
		count += len(entries)
		if count > maxFolderEntries {
			r.fail(folder, fmt.Errorf("%s holds more than %d entries, so the search ends here", top.shown, maxFolderEntries))
			return
		}
		files, subfolders := sortEntries(folder, entries)
		if !visit(folder, files) || len(subfolders) == 0 {
			continue
		}
		if strings.Count(folder.path[len(top.path):], string(filepath.Separator)) == maxFolderDepth {
			r.fail(subfolders[0], errors.New("it is nested too deeply"))
			continue
		}
		queue = append(queue, subfolders...)
	}
}

// sortEntries tells files from folders. A link that leads nowhere counts as a folder, so that walk reports it.
func sortEntries(folder source, entries []os.DirEntry) (files, subfolders []source) {
	for _, entry := range entries {
		if isPassedOver(entry.Name()) {
			continue
		}
		child, isFolder := folder.join(entry.Name()), entry.IsDir()
		if entry.Type()&os.ModeSymlink != 0 {
			info, err := os.Stat(child.path)
			isFolder = err != nil || info.IsDir()
		}
		if isFolder {
			subfolders = append(subfolders, child)
		} else {
			files = append(files, child)
		}
	}
	return files, subfolders
}

// isPassedOver reports whether a search for set-up leaves out an entry of that name.
func isPassedOver(name string) bool { return strings.HasPrefix(name, ".") || name == "node_modules" }

// eachMarkdown calls visit with every Markdown file in top and below it that can be read.
func (r *report) eachMarkdown(top source, visit func(file source, parsed markdown)) {
	r.walk(top, func(_ source, files []source) bool {
		for _, file := range files {
			if !strings.EqualFold(filepath.Ext(file.path), ".md") {
				r.skip(file, "", "its name does not end in .md")
				continue
			}
			parsed, err := file.markdown()
			r.fail(file, err)
			if err == nil {
				visit(file, parsed)
			}
		}
		return true
	})
}
