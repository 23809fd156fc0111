package tool

import (
	"os"
	"path"
	"strings"
)

// ShowDir is where the prompt tells the model to put files made only to be shown.
const ShowDir = ".agent/out"

// prepareShowDir creates ShowDir and has git ignore it, but only if text (a path or a command) mentions it, so
// that other workspaces stay untouched. If text names ShowDir below an existing subfolder, it is created there.
// Errors are ignored, since the call itself will run into them.
func (env Env) prepareShowDir(text string) {
	if !strings.Contains(text, ShowDir) {
		return
	}
	// The root keeps a link named .agent from leading out of the workspace.
	root, err := os.OpenRoot(env.Workspace)
	if err != nil {
		return
	}
	defer root.Close()
	parts := strings.Split(text, ShowDir)
	for _, before := range parts[:len(parts)-1] {
		parent := before[strings.LastIndexAny(before, " \t\n\"'=<>;&|(")+1:]
		if stat, err := root.Stat(path.Clean(parent)); err != nil || !stat.IsDir() {
			parent = ""
		}
		if dir := path.Join(parent, ShowDir); root.MkdirAll(dir, 0o777) == nil {
			ignoreAllIn(root, dir)
		}
	}
}

// ignoreShowDir has git ignore ShowDir if it exists, whatever made it.
func (env Env) ignoreShowDir() {
	if root, err := os.OpenRoot(env.Workspace); err == nil {
		defer root.Close()
		ignoreAllIn(root, ShowDir)
	}
}

// ignoreAllIn writes a .gitignore that ignores everything in dir, unless dir has one that is not empty.
func ignoreAllIn(root *os.Root, dir string) {
	name := dir + "/.gitignore"
	if stat, err := root.Lstat(name); err == nil && stat.Mode().IsRegular() && stat.Size() == 0 {
		_ = root.Remove(name)
	}
	if f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err == nil {
		defer f.Close()
		_, _ = f.WriteString("*\n")
	}
}
