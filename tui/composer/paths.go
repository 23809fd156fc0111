package composer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sahilm/fuzzy"

	"agent/tui/list"
)

// pathIndex is a listing of the workspace, the shallow and short paths first. It never changes.
type pathIndex struct {
	paths, lower []string
	complete     bool
}

func newPathIndex(paths []string, complete bool) *pathIndex {
	weight := func(path string) int {
		depth := strings.Count(path[:len(path)-1], "/")
		if path[0] == '.' {
			depth++
		}
		return depth
	}
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(weight(a)-weight(b), len(a)-len(b), strings.Compare(a, b))
	})
	index := &pathIndex{paths, make([]string, len(paths)), complete}
	for i, path := range paths {
		index.lower[i] = strings.ToLower(path)
	}
	return index
}

// match returns the paths whose names start with query, then those that contain it,
// then those that have its letters in order.
func (x *pathIndex) match(query string) []list.Item {
	query = strings.ToLower(strings.TrimPrefix(query, "./"))
	var starting, containing, others []string
	for i, path := range x.lower {
		switch name := path[strings.LastIndexByte(path[:len(path)-1], '/')+1:]; {
		case path == query && strings.HasSuffix(path, "/"):
			starting = slices.Insert(starting, 0, x.paths[i])
		case strings.HasPrefix(name, query), strings.Contains(query, "/") && strings.HasPrefix(path, query):
			starting = append(starting, x.paths[i])
		case strings.Contains(path, query):
			containing = append(containing, x.paths[i])
		default:
			others = append(others, x.paths[i])
		}
	}
	found := slices.Concat(starting, containing)
	if len(found) < maxMatches {
		matches := fuzzy.FindNoSort(query, others)
		slices.SortFunc(matches, func(a, b fuzzy.Match) int { return cmp.Or(b.Score-a.Score, a.Index-b.Index) })
		for _, match := range matches[:min(len(matches), maxMatches)] {
			found = append(found, match.Str)
		}
	}
	var items []list.Item
	for _, path := range found[:min(len(found), maxMatches)] {
		items = append(items, list.Item{ID: path, Name: path})
	}
	return items
}
