package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxDirectories bounds the number of directories that a script's commands are judged from.
const maxDirectories = 16

// location is where a command runs, which gives its relative paths their meaning.
type location struct {
	// dir is the command's working directory.
	dir string
	// roots are the workspace and the added folders.
	roots []string
}

// contains reports whether the path, with its links resolved, lies in one of the roots.
func (l location) contains(name string) bool {
	name = resolveLinks(absolute(l.dir, name))
	return slices.ContainsFunc(l.roots, func(root string) bool { return isWithin(resolveLinks(root), name) })
}

// directories are all the locations that a script may be in at some point of it.
type directories []location

func (p *Policy) startingDirectories(workspace string) directories {
	return directories{{workspace, append([]string{workspace}, p.folders...)}}
}

// afterCd returns where the script may be after c. It reports false unless c is a cd to a folder
// that lies in the roots, wherever the script was before.
func (d directories) afterCd(c command, s *script) (directories, bool) {
	target, ok := cdTarget(c)
	if !ok || s.loops || d[0].dir == "" || len(d) >= maxDirectories {
		return d, false
	}
	var after directories
	if !c.chained { // Later commands may run although the cd failed, or was in a subshell.
		after = slices.Clone(d)
	}
	for _, from := range d {
		// bash resolves ".." by its text, and the system by the links, so both must stay inside.
		to := location{filepath.Clean(absolute(from.dir, target)), from.roots}
		if !from.contains(target) || !to.contains(".") || to.isInGitDirectory() {
			return d, false
		}
		after = append(after, to)
	}
	return after, true
}

// cdTarget returns the folder that c changes to, if c is a cd whose text alone decides that.
func cdTarget(c command) (string, bool) {
	if len(c.assignments) > 0 || len(c.words) != 2 || c.words[0].value != "cd" || c.words[1].dynamic {
		return "", false
	}
	target := c.words[1].value
	if rest, atHome := strings.CutPrefix(c.words[1].source, "~/"); atHome && rest == target[2:] {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err == nil
	}
	searchesCDPATH := os.Getenv("CDPATH") != "" && !isAbs(target) && !strings.HasPrefix(target, "./")
	return target, target != "" && !strings.ContainsAny(target[:1], "-~") && !searchesCDPATH
}

// isInGitDirectory reports whether git would take a folder below the roots for a repository's own
// directory. A clone can contain such a folder, with a config that names programs for git to run.
func (l location) isInGitDirectory() bool {
	for _, dir := range ancestorsOf(resolveLinks(l.dir)) {
		if slices.Contains(l.roots, dir) {
			break
		}
		if isRegular(filepath.Join(dir, "HEAD")) {
			return true
		}
	}
	return false
}
