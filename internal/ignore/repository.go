package ignore

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Repository is what a git repository knows of ignored files, besides its .gitignore files.
type Repository struct {
	// Rules come from the user's global ignore file and from info/exclude.
	Rules Rules

	root    string
	tracked func() []string
}

// OpenRepository reads the repository, linked worktree or submodule whose .git lies in root.
func OpenRepository(root string) *Repository {
	gitDir := filepath.Join(root, ".git")
	if named, ok := strings.CutPrefix(readText(gitDir), "gitdir:"); ok {
		gitDir = resolve(root, named)
	}
	commonDir := resolve(gitDir, readText(filepath.Join(gitDir, "commondir")))
	config := readText(filepath.Join(commonDir, "config"))
	global, local := readText(globalIgnoreFile(root, config)), readText(filepath.Join(commonDir, "info", "exclude"))
	return &Repository{
		Rules: Rules(nil).withText(root, global).withText(root, local),
		root:  root,
		tracked: sync.OnceValue(func() []string {
			return readIndex(gitDir, configValue(config, "extensions", "objectformat"))
		}),
	}
}

// Enclosing returns the repository that dir lies below, and all the rules that dir inherits from it. It returns nil
// if there is none, or if the repository ignores dir as a whole and so has nothing to say about the files in it.
func Enclosing(dir string) (*Repository, Rules) {
	root := RootOf(dir)
	if root == "" || root == dir {
		return nil, nil
	}
	repository := OpenRepository(root)
	rules := repository.Rules
	chain := append(parentsUpTo(root, dir), dir)
	for i, child := range chain[1:] {
		rules = rules.With(chain[i], ".gitignore")
		if rules.Match(child, true) {
			return nil, nil
		}
	}
	return repository, rules
}

// Tracks reports whether git's index lists an absolute path, or anything below it. Git ignores no tracked file.
func (r *Repository) Tracks(path string) bool {
	rel, err := filepath.Rel(r.root, path)
	if err != nil {
		return false
	}
	rel = filepath.ToSlash(rel)
	tracked := r.tracked()
	if _, found := slices.BinarySearch(tracked, rel); found {
		return true
	}
	next, _ := slices.BinarySearch(tracked, rel+"/")
	return next < len(tracked) && strings.HasPrefix(tracked[next], rel+"/")
}

// resolve returns the path that one of git's files names, which may be relative to dir.
func resolve(dir, named string) string {
	named = filepath.FromSlash(strings.TrimSpace(named))
	if filepath.IsAbs(named) {
		return named
	}
	return filepath.Join(dir, named)
}

// globalIgnoreFile returns the path that core.excludesFile names, or its default.
func globalIgnoreFile(root, repositoryConfig string) string {
	home, _ := os.UserHomeDir() // Without a home folder, the files below are not found.
	dir := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	file := filepath.Join(dir, "ignore")
	for _, config := range []string{readText(filepath.Join(dir, "config")), readText(filepath.Join(home, ".gitconfig")), repositoryConfig} {
		file = cmp.Or(configValue(config, "core", "excludesfile"), file)
	}
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		return filepath.Join(home, rest)
	}
	return resolve(root, file)
}

// configValue returns the last value of a key in the text of a git config file. It does not follow includes.
func configValue(config, section, key string) (value string) {
	inSection := false
	for line := range strings.Lines(config) {
		line = strings.TrimSpace(line)
		if header, ok := strings.CutPrefix(line, "["); ok {
			header, line, _ = strings.Cut(header, "]")
			inSection = strings.EqualFold(header, section)
		}
		name, text, _ := strings.Cut(line, "=")
		if !inSection || !strings.EqualFold(strings.TrimSpace(name), key) {
			continue
		}
		if quoted, ok := strings.CutPrefix(strings.TrimSpace(text), `"`); ok {
			text, _, _ = strings.Cut(quoted, `"`)
		} else if comment := strings.IndexAny(text, "#;"); comment >= 0 {
			text = text[:comment]
		}
		value = strings.ReplaceAll(strings.TrimSpace(text), `\\`, `\`)
	}
	return value
}
