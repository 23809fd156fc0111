// Package ignore tells which files git would ignore, without running git.
package ignore

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxTextBytes bounds an ignore file or a config file.
const maxTextBytes = 8 << 20

// Rules are the .gitignore rules that apply in a directory, in order of rising precedence. As in git, an entry
// is matched by its own path only, since a walk never enters an ignored directory.
type Rules []rule

type rule struct {
	// dir is the directory that the rule is for, with a final separator.
	dir     string
	pattern string
	// Whatever the pattern matches starts with prefix, contains infix and ends with suffix.
	prefix, infix, suffix string
	// anchored rules match the path from dir, and others the name at any depth.
	anchored, dirOnly, negated bool
}

// Above returns the rules that dir inherits from its parents, up to the root of the repository or, outside
// a repository, of the workspace.
func Above(dir, workspace string) Rules {
	root := RootOf(dir)
	if root == "" {
		root = workspace
	}
	var rules Rules
	for _, parent := range parentsUpTo(root, dir) {
		rules = rules.With(parent, ".git/info/exclude").With(parent, ".gitignore")
	}
	return rules
}

// RootOf returns the root of the repository that dir is in, or "".
func RootOf(dir string) string {
	for at := dir; ; at = filepath.Dir(at) {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return at
		}
		if at == filepath.Dir(at) {
			return ""
		}
	}
}

// parentsUpTo returns dir's parents, starting with root. There are none unless dir lies below root.
func parentsUpTo(root, dir string) []string {
	var parents []string
	for at := dir; at != filepath.Clean(root); at = filepath.Dir(at) {
		if at == filepath.Dir(at) {
			return nil
		}
		parents = append(parents, filepath.Dir(at))
	}
	slices.Reverse(parents)
	return parents
}

// With adds the rules in the named file of dir, if it can be read. As in git, the file may not be a link.
func (rules Rules) With(dir, name string) Rules {
	file := filepath.Join(dir, name)
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return rules
	}
	return rules.withText(dir, readText(file))
}

func (rules Rules) withText(dir, file string) Rules {
	rules = slices.Clip(rules)
	dir = strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator)
	for text := range strings.SplitSeq(file, "\n") {
		if !utf8.ValidString(text) { // The search tools read such text as Windows-1252 too.
			text, _ = charmap.Windows1252.NewDecoder().String(text)
		}
		if !strings.HasSuffix(text, `\ `) {
			text = strings.TrimRight(text, " ")
		}
		if text == "" || text[0] == '#' {
			continue
		}
		r := rule{dir: dir}
		text, r.negated = strings.CutPrefix(text, "!")
		text, r.dirOnly = strings.CutSuffix(text, "/")
		r.anchored = strings.Contains(text, "/")
		// To git, braces are plain characters, and "a/**" does not match a itself.
		r.pattern = gitBraces.Replace(strings.TrimPrefix(text, "/"))
		if strings.HasSuffix(r.pattern, "/**") {
			r.pattern += "/*"
		}
		r.prefix, r.infix, r.suffix = literalParts(r.pattern)
		if doublestar.ValidatePattern(r.pattern) {
			rules = append(rules, r)
		}
	}
	return rules
}

var gitBraces = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`)

// literalParts returns the plain text at either end of a pattern, and after its leading stars. It
// leaves out the slash after "**", which may match nothing.
func literalParts(pattern string) (prefix, infix, suffix string) {
	const special = `*?[]\`
	plainStart := func(text string) string { return text[:strings.IndexAny(text+"*", special)] }
	suffix = pattern[strings.LastIndexAny(pattern, special)+1:]
	return plainStart(pattern), plainStart(strings.TrimLeft(pattern, "*/")), strings.TrimPrefix(suffix, "/")
}

// Match reports whether the rules ignore the entry at an absolute path.
func (rules Rules) Match(path string, isDir bool) bool {
	base := filepath.Base(path)
	for i := len(rules) - 1; i >= 0; i-- {
		r := &rules[i]
		name := base
		if r.anchored {
			name = filepath.ToSlash(path[len(r.dir):])
		}
		if (isDir || !r.dirOnly) && r.couldMatch(name) && doublestar.MatchUnvalidated(r.pattern, name) {
			return !r.negated
		}
	}
	return false
}

// couldMatch rules out most names cheaply, and most of those by their last byte alone.
func (r *rule) couldMatch(name string) bool {
	if r.suffix != "" && name != "" && name[len(name)-1] != r.suffix[len(r.suffix)-1] {
		return false
	}
	return strings.HasSuffix(name, r.suffix) && strings.HasPrefix(name, r.prefix) && strings.Contains(name, r.infix)
}

// readText returns a text file without its byte order mark and with LF line ends, or "" if it cannot be read.
// Unlike git, it decodes UTF-16, which is what Windows PowerShell writes.
func readText(path string) string {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), readFile(path, maxTextBytes)) // Bad bytes become U+FFFD.
	return strings.ReplaceAll(text, "\r\n", "\n")
}

// readFile returns the content of a regular file of at most limit bytes, or "". It does not wait for a named pipe.
func readFile(path string, limit int64) string {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return ""
	}
	var text strings.Builder
	text.Grow(int(info.Size()))
	if _, err := io.CopyN(&text, file, info.Size()); err != nil {
		return ""
	}
	return text.String()
}
