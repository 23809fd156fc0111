package policy

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// foldsCase is set on systems whose file names are usually case-insensitive.
const foldsCase = runtime.GOOS == "darwin" || runtime.GOOS == "windows"

// pathPatterns is a rule's doublestar pattern and, if that is absolute and leads
// through a link, the same pattern with the link resolved.
type pathPatterns []string

func parsePaths(pattern string) (pathPatterns, error) {
	if pattern == "~" || strings.HasPrefix(pattern, "~/") {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, err
		}
		pattern = escapePath(filepath.ToSlash(home)) + pattern[1:]
	}
	if pattern == "." || pattern != "/" && strings.HasSuffix(pattern, "/") {
		pattern += "/**"
	}
	pattern = path.Clean(pattern)
	switch {
	case !doublestar.ValidatePattern(pattern):
		return nil, errors.New(`the pattern has an unclosed [ or {, or ends in \`)
	case pattern == "..", strings.HasPrefix(pattern, "../"):
		return nil, errors.New("a relative pattern cannot leave the workspace; begin it with / or ~/")
	}
	patterns := pathPatterns{pattern}
	if isAbs(pattern) {
		dir, rest := doublestar.SplitPattern(pattern)
		if resolved, err := filepath.EvalSymlinks(dir); err == nil && filepath.ToSlash(resolved) != dir {
			patterns = append(patterns, path.Join(escapePath(filepath.ToSlash(resolved)), rest))
		}
	}
	return patterns, nil
}

// escapePath returns a pattern that matches only name.
func escapePath(name string) string {
	var out strings.Builder
	for i := range len(name) {
		if strings.IndexByte(`\*?[]{}`, name[i]) >= 0 || i == 0 && name[i] == '~' {
			out.WriteByte('\\')
		}
		out.WriteByte(name[i])
	}
	return out.String()
}

func (ps pathPatterns) allow(need Access) bool {
	return slices.ContainsFunc(ps, func(pattern string) bool {
		name, ok := need.inFormOf(need.Subject, pattern)
		return ok && doublestar.MatchUnvalidated(pattern, name)
	})
}

// deny reports whether a pattern matches the path, as named or as resolved, or
// a directory that holds it.
func (ps pathPatterns) deny(need Access) bool {
	return slices.ContainsFunc(ps, func(pattern string) bool {
		return need.anyName(func(name string) bool {
			name, ok := need.inFormOf(name, pattern)
			if !ok {
				return false
			}
			if foldsCase {
				pattern, name = strings.ToLower(pattern), strings.ToLower(name)
			}
			// The workspace's own name, ".", is not a dotfile for ".*" to match.
			for ; name != path.Dir(name); name = path.Dir(name) {
				if doublestar.MatchUnvalidated(pattern, name) {
					return true
				}
			}
			return pattern == path.Join(name, "**") || pattern == name || name == "/" && doublestar.MatchUnvalidated(pattern, name)
		})
	})
}

func isLiteral(pattern string) bool {
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '\\':
			i++
		case '*', '?', '[', '{':
			return false
		}
	}
	return true
}

// inFormOf makes name absolute if pattern is. It reports false if the two cannot be given the same form, as with a
// relative pattern and a path outside the workspace.
func (a Access) inFormOf(name, pattern string) (string, bool) {
	if isAbs(pattern) && !isAbs(name) {
		return path.Join(a.Workspace, name), a.Workspace != ""
	}
	return name, isAbs(pattern) == isAbs(name)
}

// anyName reports whether test holds for the path as resolved or as named.
func (a Access) anyName(test func(name string) bool) bool {
	return test(a.Subject) || a.Named != "" && a.Named != a.Subject && test(a.Named)
}

func isAbs(name string) bool { return path.IsAbs(name) || filepath.IsAbs(name) }

// isSecret reports whether name is a file of the kind that holds keys.
func isSecret(name string) bool {
	base := strings.ToLower(path.Base(name))
	return base == ".env" || strings.HasPrefix(base, ".env.") && base != ".env.example"
}

// absolute joins a relative name to dir. It leaves each ".." in place, since what
// that means depends on the links before it.
func absolute(dir, name string) string {
	if isAbs(name) {
		return name
	}
	return dir + string(filepath.Separator) + name
}

// resolveLinks follows the links in an absolute path, as the system would. The path,
// and the target of a link in it, need not exist.
func resolveLinks(name string) string {
	const maxLinks, maxPathBytes = 40, 4096
	if len(name) > maxPathBytes { // no system can open so long a path
		return filepath.Clean(name)
	}
	var missing string
	for links := 0; links < maxLinks; {
		if resolved, err := filepath.EvalSymlinks(name); err == nil {
			return filepath.Join(resolved, missing)
		}
		name = strings.TrimRightFunc(name, func(r rune) bool { return r == '/' || r == filepath.Separator })
		dir, last := filepath.Split(name)
		if dir == "" || last == "" {
			break
		}
		if target, err := os.Readlink(name); err == nil {
			name = absolute(dir, target)
			links++
		} else {
			name, missing = dir, filepath.Join(last, missing)
		}
	}
	return filepath.Join(name, missing)
}

// isWithin reports whether name is dir or lies below it.
func isWithin(dir, name string) bool {
	relative, err := filepath.Rel(dir, name)
	return err == nil && filepath.IsLocal(relative)
}
