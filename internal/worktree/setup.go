package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The limits of the set-up that is copied into a worktree.
const (
	maxSetUpFiles     = 2000
	maxSetUpFileBytes = 1 << 20
)

// setUpPaths are the files and folders of instructions, skills, commands and hooks' scripts. The settings are not
// among them, since a worktree's sessions read those in the checkout.
var setUpPaths = []string{
	"AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", ".agents/prompts", ".agents/skills", ".codex/skills",
	".claude/CLAUDE.md", ".claude/rules", ".claude/agents", ".claude/commands", ".claude/skills", ".claude/hooks",
}

// isSetUp reports whether a path from git is, or lies in, one of setUpPaths in any folder.
func isSetUp(path string) bool {
	return slices.ContainsFunc(setUpPaths, func(own string) bool { return strings.Contains("/"+path+"/", "/"+own+"/") })
}

// copySetUp copies the set-up that git does not track, from the checkout's top down to the place's folder.
// It returns a note if some of that is left out.
func (g Git) copySetUp(ctx context.Context, place Place) (problems []string) {
	args := []string{"--literal-pathspecs", "ls-files", "-z", "--others", "--"}
	for dir := filepath.Clean(place.Subfolder); ; dir = filepath.Dir(dir) {
		for _, path := range setUpPaths {
			args = append(args, filepath.Join(dir, path))
		}
		if dir == "." {
			break
		}
	}
	paths, err := g.paths(ctx, place.Root, args...)
	if err == nil {
		err = copyFiles(place.Root, place.Dir(), paths)
	}
	if err != nil {
		return []string{fmt.Sprintf("Some untracked instructions or skills are not in the worktree: %v.", err)}
	}
	return nil
}

// copyFiles copies all that it can, and returns the first error. It replaces nothing, and writes through no link that leaves the target.
func copyFiles(from, to string, paths []string) (first error) {
	if len(paths) > maxSetUpFiles {
		return fmt.Errorf("they have over %d files", maxSetUpFiles)
	}
	target, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer target.Close()
	for _, path := range paths {
		if err := copyFile(filepath.Join(from, path), target, filepath.Clean(path)); err != nil && first == nil {
			first = fmt.Errorf("%s: %w", path, err)
		}
	}
	return first
}

func copyFile(source string, target *os.Root, name string) error {
	if _, err := target.Lstat(name); err == nil || strings.HasPrefix(filepath.Base(name), ".env") {
		return nil
	}
	info, err := os.Lstat(source)
	if err != nil {
		return err
	}
	isLink := info.Mode().Type() == fs.ModeSymlink
	if !isLink && (!info.Mode().IsRegular() || info.Size() > maxSetUpFileBytes) {
		return errors.New("it is not a file of up to 1 MiB")
	}
	if err := target.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	data, err := contentOf(source, info)
	switch {
	case err != nil:
		return err
	case isLink:
		return target.Symlink(string(data), name)
	}
	return target.WriteFile(name, data, info.Mode().Perm())
}

// contentOf returns a file's bytes, or a link's target.
func contentOf(path string, info fs.FileInfo) ([]byte, error) {
	if info.Mode().Type() == fs.ModeSymlink {
		target, err := os.Readlink(path)
		return []byte(target), err
	}
	return os.ReadFile(path)
}
