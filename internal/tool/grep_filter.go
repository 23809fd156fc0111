package tool

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// fileFilter is grep's glob argument, with the meaning of ripgrep's --glob. The
// last glob that matches a file decides. A file that none matches is searched
// only if all the globs are negated.
type fileFilter []fileGlob

type fileGlob struct {
	// pattern is matched against a file's whole path.
	pattern string
	negated bool
}

func (env Env) parseFileFilter(text string) (filter fileFilter, err error) {
	for _, glob := range splitGlobs(text) {
		glob, negated := strings.CutPrefix(glob, "!")
		if err := checkGlob(glob); err != nil {
			return nil, err
		}
		glob, dirOnly := strings.CutSuffix(glob, "/")
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		glob = strings.TrimPrefix(glob, filepath.ToSlash(env.Workspace)+"/")
		glob = orLiteral(strings.TrimPrefix(path.Clean(glob), "/"))
		if !dirOnly {
			filter = append(filter, fileGlob{glob, negated})
		}
		if dirOnly || negated { // Excluding a directory also excludes everything in it.
			filter = append(filter, fileGlob{glob + "/**/*", negated})
		}
	}
	return filter, nil
}

// splitGlobs separates the globs that a model joins in one argument. Commas
// outside braces and brackets separate them. Spaces do so only between words that
// all look like globs, since a file's name may hold a space.
func splitGlobs(text string) (globs []string) {
	var depth, start int
	add := func(part string) {
		words := strings.Fields(part)
		if slices.ContainsFunc(words, func(word string) bool { return !strings.ContainsAny(word, "*!") }) {
			words = []string{strings.TrimSpace(part)}
		}
		globs = append(globs, words...)
	}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '{', c == '[':
			depth++
		case c == '}', c == ']':
			depth--
		case c == ',' && depth == 0:
			add(text[start:i])
			start = i + 1
		}
	}
	add(text[start:])
	return globs
}

// admits reports whether to search a file. A glob with a slash may start at the
// searched directory or at the workspace, so it is given the path from each.
func (f fileFilter) admits(fromRoot, fromWorkspace string) bool {
	for _, glob := range slices.Backward(f) {
		// "!vendor" leaves out no file when the searched directory is itself under vendor.
		rootOnly := glob.negated && strings.HasPrefix(glob.pattern, "**/")
		if doublestar.MatchUnvalidated(glob.pattern, fromRoot) ||
			!rootOnly && doublestar.MatchUnvalidated(glob.pattern, strings.TrimPrefix(fromWorkspace, "/")) {
			return !glob.negated
		}
	}
	return !slices.ContainsFunc(f, func(glob fileGlob) bool { return !glob.negated })
}
