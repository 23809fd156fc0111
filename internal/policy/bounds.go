package policy

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Protected returns the absolute paths that a sandboxed command must not change: the guarded files, and what the
// deny rules for edits name. They need not exist, and many lie outside the workspace. It starts git for each
// config file, so it takes some milliseconds.
//
// Of a git directory it lists only the settings and the hooks, since committing writes to the rest.
func (p *Policy) Protected(ctx context.Context, workspace string, environ []string) []string {
	search := newGuardSearch(workspace, environ, workspace)
	search.listing = true
	search.checkInstallation(p.installation)
	search.checkHome()
	search.checkGit(ctx)
	for _, dir := range append([]string{workspace}, p.folders...) {
		for _, name := range slices.Concat(guardedNames, otherAgentsFiles, []string{".agent/config.toml", ".cursor/mcp.json", ".vscode/mcp.json"}) {
			if name != ".git" {
				search.listed = append(search.listed, filepath.Join(dir, name))
				search.check(filepath.Join(dir, name))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(append(search.listed, p.deniedPaths(edit, workspace)...))))
}

// Hidden returns the absolute paths that the deny rules for reading name. For a pattern with wildcards it has only
// the matches outside the workspace: Hides finds the others.
func (p *Policy) Hidden(workspace string) []string { return p.deniedPaths(read, workspace) }

// Hides reports whether a sandboxed command must not read the file or folder at an absolute path. That is so if a
// rule denies reading it, or if it is a .env file that no rule allows.
func (p *Policy) Hides(workspace, name string) bool {
	return p.Withholds(fileAccess(read, workspace, name))
}

// Protects reports whether a rule denies editing the file or folder at an absolute path.
func (p *Policy) Protects(workspace, name string) bool {
	_, denied := p.findDenyRule(fileAccess(edit, workspace, name))
	return denied
}

func fileAccess(tool, workspace, name string) Access {
	if relative, err := filepath.Rel(workspace, name); err == nil && filepath.IsLocal(relative) {
		name = relative
	}
	return Access{Tool: tool, Subject: filepath.ToSlash(name), Workspace: filepath.ToSlash(workspace)}
}

// deniedPaths returns the paths that the tool's deny rules stand for.
func (p *Policy) deniedPaths(tool, workspace string) (names []string) {
	for _, r := range p.deny {
		if !r.appliesTo(tool) {
			continue
		}
		if r.bare {
			names = slices.Concat(names, []string{workspace}, p.folders)
		}
		for _, pattern := range r.paths {
			names = append(names, matchingPaths(pattern, workspace)...)
		}
	}
	return names
}

// matchingPaths returns the one file or folder that a pattern names or, if an absolute pattern has wildcards, what
// it matches among the first maxGlobEntries entries below its fixed part.
func matchingPaths(pattern, workspace string) (names []string) {
	// SplitPattern removes the escapes from the part before the first wildcard.
	base, rest := doublestar.SplitPattern(strings.TrimSuffix(pattern, "/**") + "/**")
	if rest == "**" {
		return []string{filepath.Clean(absolute(workspace, base))}
	}
	if !isAbs(base) || isWithin(workspace, base) {
		return nil
	}
	left, depth := maxGlobEntries, strings.Count(rest, "/")
	anyDepth := strings.Contains(strings.TrimSuffix(rest, "/**"), "**")
	_ = fs.WalkDir(os.DirFS(base), ".", func(name string, entry fs.DirEntry, err error) error { // What cannot be listed is skipped.
		left--
		switch {
		case left < 0:
			return fs.SkipAll
		case err != nil, name == ".":
			return nil
		}
		matched := doublestar.MatchUnvalidated(rest, name)
		if matched {
			names = append(names, filepath.FromSlash(path.Join(base, name)))
		}
		if entry.IsDir() && (matched || !anyDepth && strings.Count(name, "/")+1 >= depth) {
			return fs.SkipDir
		}
		return nil
	})
	return names
}
