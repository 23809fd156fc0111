package sandbox

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// gitDirEntries are the entries of a git directory that make git run programs, or look for them elsewhere.
var gitDirEntries = []string{"hooks", "config", "config.worktree", "commondir"}

// maxModuleDepth bounds the folders in the name of a submodule.
const maxModuleDepth = 16

// readPointer returns the path that a file such as .git or commondir holds after a prefix, made absolute, or "".
func readPointer(file, prefix string) string {
	target, found := strings.CutPrefix(strings.TrimRight(string(readSmallFile(file)), "\r\n"), prefix)
	switch {
	case !found || target == "":
		return ""
	case filepath.IsAbs(target):
		return target
	}
	return filepath.Dir(file) + string(filepath.Separator) + target // Join would cancel a link against "..".
}

// gitDirOf returns the git directory that an entry named .git is or points to. Its links are not resolved.
func gitDirOf(entry string) string {
	if target := readPointer(entry, "gitdir: "); target != "" {
		return target
	}
	return entry
}

// enclosingEntry returns the entry named .git that git finds from dir, or "".
func enclosingEntry(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if entry := filepath.Join(dir, ".git"); exists(entry) {
			return entry
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// enclosingGitDirs returns the git directories that a commit in the workspace writes to. A command may have written a
// .git file to gain another repository, so the directory that one points to must point back.
func enclosingGitDirs(workspace string) []string {
	entry := enclosingEntry(workspace)
	if entry == "" {
		return nil
	}
	gitDir := resolve(gitDirOf(entry))
	if gitDir == entry {
		return []string{gitDir}
	}
	if back := readPointer(filepath.Join(gitDir, "gitdir"), ""); back != "" && resolve(back) == entry {
		common := filepath.Dir(filepath.Dir(gitDir))
		if resolve(readPointer(filepath.Join(gitDir, "commondir"), "")) == common {
			return []string{common}
		}
	}
	for _, line := range parseGitConfig(readSmallFile(filepath.Join(gitDir, "config"))) {
		if line.key == "core.worktree" && resolve(filepath.Join(gitDir, line.value)) == filepath.Dir(entry) {
			return []string{gitDir}
		}
	}
	return nil
}

// relatedGitDirs returns a git directory, the one that it shares its config with, and those of their linked worktrees
// and submodules. Each has had its links resolved, and links lists them.
func relatedGitDirs(gitDir string) (dirs, links []string) {
	var add, addModules func(dir string, depth int)
	add = func(dir string, depth int) {
		dir, followed := resolveWithLinks(dir)
		links = append(links, followed...)
		if slices.Contains(dirs, dir) {
			return
		}
		dirs = append(dirs, dir)
		if common := readPointer(filepath.Join(dir, "commondir"), ""); common != "" {
			add(common, depth)
		}
		for _, worktree := range subfolders(filepath.Join(dir, "worktrees")) {
			add(worktree, depth)
		}
		addModules(filepath.Join(dir, "modules"), depth)
	}
	addModules = func(dir string, depth int) {
		for _, module := range subfolders(dir) {
			if exists(filepath.Join(module, "HEAD")) {
				add(module, 0)
			} else if depth < maxModuleDepth {
				addModules(module, depth+1)
			}
		}
	}
	add(gitDir, 0)
	return dirs, links
}

func subfolders(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // Most of these folders do not exist.
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// maxIndexBytes is the size of the largest index that is searched for hidden files.
const maxIndexBytes = 64 << 20

// A gitIndex remembers whether the index of the workspace's repository lists any of the hidden files.
type gitIndex struct {
	stamp  stamp
	names  []string
	tracks bool
}

// additions returns text to add to git's own files, as a command sees them, so that `git add -A` passes over hidden
// files instead of failing to read them. An untracked file is ignored. A tracked file looks unchanged if git compares
// only its size and time, which the file that is mounted in its place shares.
func (x *gitIndex) additions(workspace string, hiddenPaths []string) map[string]string {
	if len(hiddenPaths) == 0 {
		return nil
	}
	entry := enclosingEntry(workspace)
	if entry == "" {
		return nil
	}
	var names []string
	excludes := "\n"
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")
	for _, path := range hiddenPaths {
		if name, found := strings.CutPrefix(path, filepath.Dir(entry)+"/"); found {
			names = append(names, name)
			excludes += "/" + escape.Replace(name) + "\n"
		}
	}
	gitDir := resolve(gitDirOf(entry))
	common := gitDir
	if target := readPointer(filepath.Join(gitDir, "commondir"), ""); target != "" {
		common = resolve(target)
	}
	additions := map[string]string{filepath.Join(common, "info", "exclude"): excludes}
	if x.tracksAny(filepath.Join(gitDir, "index"), names) {
		additions[filepath.Join(common, "config")] = "\n[core]\n\tcheckStat = minimal\n\ttrustCtime = false\n"
	}
	return additions
}

func (x *gitIndex) tracksAny(index string, names []string) bool {
	info, err := os.Stat(index)
	if err != nil {
		return false
	}
	if stamp := stampOf(info); stamp != x.stamp || !slices.Equal(names, x.names) {
		data := readFile(index, maxIndexBytes)
		tracks := slices.ContainsFunc(names, func(name string) bool { return bytes.Contains(data, []byte(name+"\x00")) })
		*x = gitIndex{stamp, names, tracks}
	}
	return x.tracks
}
