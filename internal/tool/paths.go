package tool

import (
	"context"
	"math"
	"path"
	"strings"
)

// Paths lists what a search of the workspace may see: its files, and with a final
// slash the folders that hold them. It stops at about limit, or when ctx ends.
func Paths(ctx context.Context, env Env, limit int) (paths []string, complete bool, err error) {
	root, err := env.locate(".")
	if err != nil {
		return nil, false, err
	}
	listed := map[string]bool{".": true}
	done := 0
	for _, depth := range []int{1, 2, math.MaxInt} { // so that one huge folder does not hide the top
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

// Find returns the path of the regular file that the user means by name, as the
// tools would find it: from the workspace or ~, and whatever kind its spaces are.
func Find(workspace, name string) (string, error) {
	file, err := Env{Workspace: workspace}.find(name)
	if err == nil {
		_, err = file.regular()
	}
	return file.path, err
}
