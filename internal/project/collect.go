package project

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// maxProblems keeps a folder full of broken files from filling the screen.
const maxProblems = 20

// collect loads the entries of one kind, such as "skills", from three folders: .agents/KIND
// and claudeFolder in the workspace, and KIND in the user's config folder. It returns up to
// limit of them, sorted by name. If two have the same name, the first one found is kept.
// load returns an empty name for an entry that is to be skipped.
func collect[T any](p *Project, kind, claudeFolder string, limit int, load func(entry source) (name string, item T, problem []error)) ([]T, []error) {
	top := p.workspaceFolder()
	folders := []source{top.join(".agents/" + kind), top.join(claudeFolder)}
	if p.configDir != "" {
		folders = append(folders, p.configFolder().join(kind))
	}
	found := map[string]T{}
	var problems []error
	for _, dir := range folders {
		names, err := dir.names()
		problems = append(problems, dir.problem(err)...)
		for _, name := range names {
			entry := dir.join(name)
			name, item, problem := load(entry)
			problems = append(problems, problem...)
			if _, taken := found[name]; taken || name == "" {
				continue
			}
			if len(found) == limit {
				problems = append(problems, entry.problem(fmt.Errorf("the limit of %d %s is reached, which holds for those after it too", limit, kind))...)
				break
			}
			found[name] = item
		}
	}
	if more := len(problems) - maxProblems; more > 1 {
		problems = append(problems[:maxProblems], fmt.Errorf("%d more %s are left out", more, kind))
	}
	var items []T
	for _, name := range slices.Sorted(maps.Keys(found)) {
		items = append(items, found[name])
	}
	return items, problems
}

// names lists a folder's entries in order, except the hidden ones.
func (s source) names() ([]string, error) {
	path, err := s.resolve()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(path)
	var names []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names, err
}
