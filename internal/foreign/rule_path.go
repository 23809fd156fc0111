package foreign

import (
	"cmp"
	"errors"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// protectedNames are files and folders whose edits Claude Code asks about, whatever a rule says. One of our
// rules that named them would allow the edit.
const protectedNames = `.git .gitconfig .gitmodules .husky .claude .claude.json .mcp.json .vscode .idea .cursor .codex .agent
	.bashrc .bash_profile .zshrc .zprofile .zshenv .profile .pre-commit-config.yaml lefthook.yml lefthook.yaml .lefthook.yml`

// pathRules returns a rule for each of the tools and each pattern that stands for one of Claude Code's.
func (t Translator) pathRules(effect Effect, pattern string, tools ...string) (rules []string, err error) {
	pattern = strings.TrimSpace(pattern)
	elements := strings.Split(strings.ToLower(pattern), "/")
	isProtected := func(element string) bool { return slices.Contains(strings.Fields(protectedNames), element) }
	switch {
	case pattern == "":
		return tools, nil
	case strings.HasPrefix(pattern, "!"):
		return nil, errors.New("agent's rules have no exceptions")
	case effect == Allow && slices.Contains(elements, ".."):
		return nil, errors.New("a pattern cannot leave its folder, in Claude Code too")
	case effect == Allow && tools[0] == "edit" && slices.ContainsFunc(elements, isProtected):
		return nil, errors.New("edits there always ask, in Claude Code too")
	}
	if rest, atHome := strings.CutPrefix(pattern, "$HOME/"); atHome && effect != Allow { // Claude Code expands no variable, but the aim is clear.
		pattern = "~/" + rest
	}
	folders, rest := t.anchors(effect, pattern)
	for _, glob := range globsFor(effect, rest) {
		for _, folder := range folders {
			for _, tool := range tools {
				rules = append(rules, tool+"("+t.join(folder, glob)+")")
			}
		}
	}
	if rules == nil {
		return nil, errors.New("its pattern has an unclosed [")
	}
	return rules, nil
}

// anchors returns the folders in which a pattern starts, and the rest of it. A deny or an ask rule starts both in the
// workspace and in the project's folder, so that starting in a subfolder does not uncover a file.
func (t Translator) anchors(effect Effect, pattern string) (folders []string, rest string) {
	both := slices.Compact([]string{t.Workspace, cmp.Or(t.Project, t.Workspace)})
	switch {
	case strings.HasPrefix(pattern, "//"):
		drive, below, _ := strings.Cut(pattern[2:], "/")
		if runtime.GOOS == "windows" && len(drive) == 1 {
			return []string{strings.ToUpper(drive) + ":/"}, below
		}
		return []string{filepath.VolumeName(t.Workspace) + "/"}, pattern[2:]
	case pattern == "~", strings.HasPrefix(pattern, "~/"):
		return []string{cmp.Or(t.Home, "~")}, strings.TrimPrefix(pattern[1:], "/")
	case strings.HasPrefix(pattern, "/") && (effect == Allow || t.Project == ""):
		return []string{t.Slash}, pattern[1:]
	case strings.HasPrefix(pattern, "/"):
		return both, pattern[1:]
	}
	rest = strings.TrimPrefix(pattern, "./")
	// As in a .gitignore file, a name with no slash matches at any depth. In a deny or an ask rule, so does NAME/**.
	name, anyDepth := strings.TrimSuffix(rest, "/"), rest == pattern
	if effect != Allow {
		name, anyDepth = strings.TrimSuffix(name, "/**"), true
	}
	if anyDepth && !strings.Contains(name, "/") && !slices.Contains([]string{"", ".", "..", "**"}, name) {
		rest = "**/" + rest
	}
	if effect == Allow {
		return both[:1], rest
	}
	return both, rest
}

// globsFor converts a pattern from the syntax of .gitignore, in which braces are plain characters.
func globsFor(effect Effect, pattern string) (globs []string) {
	if pattern == "" || pattern == "." || strings.HasSuffix(pattern, "/") {
		pattern = path.Join(pattern, "**")
	}
	plain := strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, `{`, `\{`, `}`, `\}`).Replace(pattern)
	globs = []string{plain}
	const maxAlternatives = 16                                                                // Matching takes time for each combination of them.
	if effect != Allow && plain != pattern && strings.Count(pattern, ",") < maxAlternatives { // The author of *.{pem,key} meant either ending.
		globs = append(globs, pattern)
	}
	globs = slices.DeleteFunc(globs, func(glob string) bool { return !doublestar.ValidatePattern(glob) })
	if len(globs) == 0 && effect != Allow {
		return []string{strings.NewReplacer(`\`, `\\`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`).Replace(pattern)}
	}
	return globs
}

// join returns our pattern for a glob that starts in folder. It is relative if it stays in the workspace.
func (t Translator) join(folder, glob string) string {
	glob = path.Clean(glob)
	if folder == t.Workspace && !strings.HasPrefix(glob, "..") && !strings.HasPrefix(glob, "~") && !path.IsAbs(glob) {
		return glob
	}
	escape := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)
	return path.Join(escape.Replace(filepath.ToSlash(folder)), glob)
}
