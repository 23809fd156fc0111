package tool

import (
	"regexp"
	"strings"
	"sync"
)

// globGroup matches an escaped character, or brackets or braces that could be part of a name.
var globGroup = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\.|\[[^\]\\/,{}]+\]|\{\{[^{}\\/]*\}\}|\{[^{}\\/]*\}`)
})

// orLiteral rewrites a valid glob so that each group in brackets or braces also matches its own literal text.
// Names such as [slug] and {{project}} are common, and models do not escape them.
func orLiteral(pattern string) string {
	either := globGroup().ReplaceAllStringFunc(pattern, func(group string) string {
		if group[0] == '\\' {
			return group
		}
		return "{" + group + "," + escapeGlob(group) + "}"
	})
	if checkGlob(either) != nil {
		return pattern
	}
	return either
}

func escapeGlob(name string) string {
	var out strings.Builder
	for _, b := range []byte(name) {
		if strings.IndexByte(`\*?[]{},`, b) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(b)
	}
	return out.String()
}

// enterLiteralDirs moves leading components from pattern to dir for as long as each, taken literally, names an
// existing directory.
func (env Env) enterLiteralDirs(dir, pattern string) (string, string) {
	for {
		name, rest, more := strings.Cut(pattern, "/")
		if !more || strings.ContainsAny(name, `*?\`) {
			return dir, pattern
		}
		if p, err := env.resolvePath(dir + "/" + name); err != nil || !p.isDir() {
			return dir, pattern
		}
		dir, pattern = dir+"/"+name, rest
	}
}
