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

// collect loads the entries of two of the workspace's folders and one of the
// user's, and returns up to limit of them by name. Of two with one name, the
// first found is kept. load gives no name for an entry that is to be passed over.
func collect[T any](p *Project, ours, claudes, own string, limit int, load func(entry source) (name string, item T, problem []error)) ([]T, []error) {
	top := p.top()
	folders := []source{top.join(ours), top.join(claudes)}
	if p.configDir != "" {
		folders = append(folders, p.own().join(own))
	}
	found := map[string]T{}
	var problems []error
	for _, dir := range folders {
		names, err := dir.names()
		problems = append(problems, dir.leftOut(err)...)
		for _, name := range names {
			entry := dir.join(name)
			name, item, problem := load(entry)
			problems = append(problems, problem...)
			if _, taken := found[name]; taken || name == "" {
				continue
			}
			if len(found) == limit {
				problems = append(problems, entry.leftOut(fmt.Errorf("the limit of %d %s is reached, which holds for those after it too", limit, own))...)
				break
			}
			found[name] = item
		}
	}
	if more := len(problems) - maxProblems; more > 1 {
		problems = append(problems[:maxProblems], fmt.Errorf("%d more %s are left out", more, own))
	}
	var items []T
	for _, name := range slices.Sorted(maps.Keys(found)) {
		items = append(items, found[name])
	}
	return items, problems
}

// names lists a folder in order, without what is hidden.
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
