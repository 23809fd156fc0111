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

// guardedNames are guarded in any folder, along with their contents: git's own folder, and the files that common hook
// managers run.
var guardedNames = []string{
	".git", ".husky", ".pre-commit-config.yaml", "lefthook.yml", "lefthook.yaml", ".lefthook.yml", "lefthook-local.yml",
}

// setupFiles grant or run something in this agent. They are guarded in any folder.
var setupFiles = []string{
	".agent/config.toml", ".claude/settings.json", ".claude/settings.local.json", ".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json",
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
	for _, file := range setupFiles {
		if strings.HasSuffix("/"+name, "/"+file) {
			first, _, _ := strings.Cut(file, "/")
			return first
		}
	}
	if path.Base(name) == "head" { // a HEAD file can make its folder a git directory, whose config git would obey
		return "head"
	}
	return ""
}

func (a Access) isGuarded() bool {
	return a.Guard != "" || a.anyName(func(name string) bool { return guardedElement(name) != "" })
}

// namesGuardedFile reports whether a pattern is too specific to match the guarded file by accident: it has no wildcard,
// or it includes the path element that makes the file guarded.
func (ps pathPatterns) namesGuardedFile(need Access) bool {
	return slices.ContainsFunc(ps, func(pattern string) bool {
		patternWords := strings.Split(strings.ToLower(pattern), "/")
		missesGuard := need.anyName(func(name string) bool {
			element := guardedElement(name)
			return element != "" && !slices.Contains(patternWords, element)
		})
		return isLiteral(pattern) || !missesGuard && (need.Guard == "" || staysInGuard(pattern, need))
	})
}

// staysInGuard reports whether the part of the pattern before its first wildcard lies inside need.Guard.
func staysInGuard(pattern string, need Access) bool {
	start, _ := doublestar.SplitPattern(pattern)
	if !isAbs(start) {
		if isWithin(need.Guard, need.Workspace) { // every relative pattern lies inside such a guard, so none is specific
			return false
		}
		start = path.Join(need.Workspace, start)
	}
	return isWithin(need.Guard, start)
}
