package policy

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// An argument whose expansion exceeds these limits needs approval.
const (
	maxBraceWords  = 64
	maxGlobEntries = 20_000
)

var innermostBraceList = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{[^{}]*,[^{}]*\}`) })

// expandBraces replaces each word such as src/{a,b}.go with the words that it stands for.
// A word that has quotes or other expansions too is left as it is.
func expandBraces(args []word) (out []word) {
	for _, arg := range args {
		if !arg.computed || strings.ContainsAny(arg.source, "$`'\"\\<>") {
			out = append(out, arg)
		} else {
			out = append(out, braceWords(arg)...)
		}
	}
	return out
}

func braceWords(arg word) []word {
	var done []word
	for pending := []string{arg.source}; len(pending) > 0; pending = pending[1:] {
		text := pending[0]
		list := innermostBraceList().FindStringIndex(text)
		switch {
		case list == nil && strings.ContainsAny(text, "{}"), len(done)+len(pending) > maxBraceWords, strings.Count(text, ",") > maxBraceWords:
			return []word{arg}
		case list == nil:
			done = append(done, word{source: text, value: text, dynamic: true, splits: strings.ContainsAny(text, globCharacters)})
		default:
			for choice := range strings.SplitSeq(text[list[0]+1:list[1]-1], ",") {
				pending = append(pending, text[:list[0]]+choice+text[list[1]:])
			}
		}
	}
	return done
}

// expandGlob returns every name that a shell in the directory from would expand glob to, and perhaps more.
func expandGlob(glob, from string) (names []string, complete bool) {
	names = []string{""}
	left := maxGlobEntries
	for element := range strings.SplitAfterSeq(glob, "/") {
		pattern, hasSlash := strings.CutSuffix(element, "/")
		var next []string
		for _, dir := range names {
			matches, looked := matchElement(absolute(from, dir), pattern)
			left -= looked
			if left < 0 {
				return nil, false
			}
			for _, match := range matches {
				if hasSlash {
					match += "/"
				}
				next = append(next, dir+match)
			}
		}
		names = next
	}
	return names, true
}

// matchElement returns the entries of dir that pattern may match, and how many it looked at.
func matchElement(dir, pattern string) (matches []string, looked int) {
	if !strings.ContainsAny(pattern, globCharacters) {
		return []string{pattern}, 1
	}
	// Shells differ over character classes, so whatever follows one is taken to match.
	if i := strings.IndexAny(pattern, `[\`); i >= 0 {
		pattern = pattern[:i] + "*"
	}
	candidates := []string{".."} // in some shells .* matches the parent
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		candidates = append(candidates, entry.Name())
	}
	for _, name := range candidates {
		if matched, _ := path.Match(pattern, name); matched && (name[0] != '.' || pattern[0] == '.') {
			matches = append(matches, name)
		}
	}
	return matches, len(candidates)
}

// matchesOptionName reports whether glob matches a file whose name starts with a dash.
func matchesOptionName(glob, dir string) bool {
	names, complete := expandGlob(glob, dir)
	return !complete || slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "-") })
}

// isRiskyPath reports whether an argument, or a value in it, gives the command a file
// that the read tool would ask about.
func (o riskyOptions) isRiskyPath(arg word, at location) bool {
	names := append(strings.FieldsFunc(arg.value, func(r rune) bool { return r == '=' || r == ':' }), arg.value)
	if arg.splits {
		matches, complete := expandGlob(arg.value, at.dir)
		if !complete {
			return true
		}
		names = append(names, matches...)
	}
	return slices.ContainsFunc(names, func(name string) bool {
		return isSecret(name) || isOutside(name, at) || o.comparesFolders && isFolderOutsideRepository(name, at.dir)
	})
}

// isFolderOutsideRepository judges name by its text, as git does: ../project is outside the repository even if it leads
// back in.
func isFolderOutsideRepository(name, dir string) bool {
	if info, err := os.Stat(absolute(dir, name)); err != nil || !info.IsDir() {
		return false
	}
	for _, root := range ancestorsOf(dir) {
		if gitDir := gitDirOf(root); gitDir == "" || firstLine(filepath.Join(gitDir, "HEAD")) == "" {
			continue
		}
		if isAbs(name) {
			return !isWithin(root, name)
		}
		prefix, err := filepath.Rel(root, dir)
		return err != nil || !filepath.IsLocal(filepath.Join(prefix, name))
	}
	return true
}

func isOutside(name string, at location) bool {
	if rest, atHome := strings.CutPrefix(name, "~"); atHome {
		home, err := os.UserHomeDir()
		if err != nil || rest != "" && rest[0] != '/' {
			return true
		}
		name = home + rest
	} else if strings.HasPrefix(name, "/") {
		// Text such as the /sub of "go test -run /sub" is not a path.
		top, _, _ := strings.Cut(strings.TrimLeft(name, "/"), "/")
		if _, err := os.Lstat("/" + top); err != nil && !strings.ContainsAny(top, globCharacters) && !strings.Contains(name, "..") {
			return false
		}
	}
	if at.dir == "" {
		return !filepath.IsLocal(name) && name != ""
	}
	return !at.contains(name)
}
