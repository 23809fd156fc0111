package tool

import (
	"context"
	"math"
	"path"
	"strings"
)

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

// Find returns the absolute path of the regular file that the user means by name. As in a tool call, the name may
// be relative to the workspace or to ~, and may have other kinds of spaces than the file's.
func Find(workspace, name string) (string, error) {
	file, err := Env{Workspace: workspace}.findExisting(name)
	if err == nil {
		_, err = file.statRegular()
	}
	return file.path, err
}
