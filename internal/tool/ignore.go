package tool

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// ignores are the .gitignore rules that apply in a directory, in order of rising precedence. As in git, an entry
// is matched by its own path only, since the walk never enters an ignored directory.
type ignores []ignoreRule

type ignoreRule struct {
	// dir is the directory that the rule is for, with a final separator.
	dir     string
	pattern string
	// anchored rules match the path from dir, and others the name at any depth.
	anchored, dirOnly, negated bool
}

// ignoresAbove returns the rules that dir inherits from its parents, up to the root of the repository or, outside
// a repository, of the workspace.
func (env Env) ignoresAbove(dir string) ignores {
	var parents []string
	for at := dir; ; at = filepath.Dir(at) {
		if exists(filepath.Join(at, ".git")) {
			break
		}
		if at == filepath.Dir(at) {
			parents = slices.DeleteFunc(parents, func(parent string) bool {
				_, inside := within(env.Workspace, parent)
				return !inside
			})
			break
		}
		parents = append(parents, filepath.Dir(at))
	}
	var rules ignores
	for _, parent := range slices.Backward(parents) {
		rules = rules.with(parent, ".git/info/exclude").with(parent, ".gitignore")
	}
	return rules
}

// with adds the rules in the named file of dir, if it can be read.
func (rules ignores) with(dir, name string) ignores {
	file := filepath.Join(dir, name)
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return rules
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return rules
	}
	rules = slices.Clip(rules)
	dir = strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator)
	for text := range strings.SplitSeq(openDocument(data).text(), "\n") {
		if !strings.HasSuffix(text, `\ `) {
			text = strings.TrimRight(text, " ")
		}
		if text == "" || text[0] == '#' {
			continue
		}
		r := ignoreRule{dir: dir}
		text, r.negated = strings.CutPrefix(text, "!")
		text, r.dirOnly = strings.CutSuffix(text, "/")
		r.anchored = strings.Contains(text, "/")
		// To git, braces are plain characters, and "a/**" does not match a itself.
		r.pattern = gitBraces.Replace(strings.TrimPrefix(text, "/"))
		if strings.HasSuffix(r.pattern, "/**") {
			r.pattern += "/*"
		}
		if doublestar.ValidatePattern(r.pattern) {
			rules = append(rules, r)
		}
	}
	return rules
}

var gitBraces = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`)

func (rules ignores) match(path string, isDir bool) bool {
	base := filepath.Base(path)
	for _, r := range slices.Backward(rules) {
		name := base
		if r.anchored {
			name = filepath.ToSlash(path[len(r.dir):])
		}
		if (isDir || !r.dirOnly) && doublestar.MatchUnvalidated(r.pattern, name) {
			return !r.negated
		}
	}
	return false
}
