package project

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"agent/internal/transcript"
)

// rulesFolder holds files of instructions. One whose front matter has paths applies only to the files that match.
const rulesFolder = ".claude/rules"

// maxAlternatives bounds the commas in a pattern, since each {a,b} can double the work of matching it.
const maxAlternatives = 20

// addGeneralRules adds the rules that have no paths, and reports on the others.
func (g *gatherer) addGeneralRules(folder source) {
	g.report.eachMarkdown(folder, func(file source, parsed markdown) {
		g.report.skipOtherKeys(file, parsed, "paths", "description")
		patterns := parsed.list("paths", ",")
		if len(patterns) == 0 {
			g.add(file, parsed.body, g.role, 0)
			return
		}
		for _, pattern := range patterns {
			if isUsable(pattern) {
				g.report.use(file, "the instructions for %s", transcript.Line(pattern))
			} else {
				g.report.failPart(file, fmt.Sprintf("the pattern %.80q", pattern), errBadPattern)
			}
		}
	})
}

var errBadPattern = errors.New("it has an unclosed bracket, or too many alternatives")

func isUsable(pattern string) bool {
	return strings.Count(pattern, ",") <= maxAlternatives && doublestar.ValidatePattern(pattern)
}

// addRulesFor adds the rules whose paths, taken as relative to any of bases, match the absolute path target.
func (g *gatherer) addRulesFor(target string, folder source, bases ...string) {
	var reported report // addGeneralRules has reported on these files.
	reported.eachMarkdown(folder, func(file source, parsed markdown) {
		patterns := parsed.list("paths", ",")
		if slices.ContainsFunc(bases, func(base string) bool { return matchesPaths(patterns, base, target) }) {
			g.add(file, parsed.body, g.role, 0)
		}
	})
}

// matchesPaths reports whether the last pattern that matches target, or a folder above it, does not start with a "!".
func matchesPaths(patterns []string, base, target string) (matched bool) {
	rel, err := filepath.Rel(base, target)
	if err != nil {
		return false
	}
	rel = filepath.ToSlash(rel)
	for _, pattern := range patterns {
		pattern, excludes := strings.CutPrefix(pattern, "!")
		pattern = strings.Trim(strings.TrimPrefix(pattern, "./"), "/")
		isFolder := !strings.HasSuffix(pattern, "*") // src/* does not reach below src, but src/api does.
		if isUsable(pattern) && (doublestar.MatchUnvalidated(pattern, rel) || isFolder && doublestar.MatchUnvalidated(pattern+"/**", rel)) {
			matched = !excludes
		}
	}
	return matched
}
