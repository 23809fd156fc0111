package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A file is guarded if editing it could widen the agent's permissions, or make git, a
// shell or the agent run something with no approval. No mode allows such an edit, and
// a rule does only if it names the file or its guarded folder. This file knows them by
// name; guard_locate.go finds those that depend on the machine.

// guardedNames are guarded wherever they are, with all below them: git's own folder,
// and what the common hook managers run.
var guardedNames = []string{
	".git", ".husky", ".pre-commit-config.yaml", "lefthook.yml", "lefthook.yaml", ".lefthook.yml", "lefthook-local.yml",
}

// guardedElement returns the element of a path that makes it guarded, in lower case, or "".
func guardedElement(name string) string {
	name = strings.ToLower(name)
	elements := strings.Split(name, "/")
	for _, guarded := range guardedNames {
		if slices.Contains(elements, guarded) {
			return guarded
		}
	}
	switch {
	case strings.HasSuffix("/"+name, "/.agent/config.toml"):
		return ".agent"
	case path.Base(name) == "head": // HEAD can turn its folder into a git directory, whose config then counts
		return "head"
	}
	return ""
}

func (a Access) isGuarded() bool {
	return a.Guard != "" || a.either(func(name string) bool { return guardedElement(name) != "" })
}

// nameGuarded reports whether a pattern is too specific to match the guarded file by
// accident: it has no wildcard, or it spells out what makes the file guarded.
func (ps pathPatterns) nameGuarded(need Access) bool {
	return slices.ContainsFunc(ps, func(pattern string) bool {
		spelt := strings.Split(strings.ToLower(pattern), "/")
		unspelt := need.either(func(name string) bool {
			element := guardedElement(name)
			return element != "" && !slices.Contains(spelt, element)
		})
		return isLiteral(pattern) || !unspelt && (need.Guard == "" || staysInGuard(pattern, need))
	})
}

// staysInGuard reports whether the pattern's fixed start leads into need.Guard.
func staysInGuard(pattern string, need Access) bool {
	start, _ := doublestar.SplitPattern(pattern)
	if !isAbs(start) {
		if isWithin(need.Guard, need.Workspace) { // then every relative pattern would
			return false
		}
		start = path.Join(need.Workspace, start)
	}
	return isWithin(need.Guard, start)
}
