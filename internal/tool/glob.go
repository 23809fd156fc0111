package tool

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/dustin/go-humanize/english"

	"agent/internal/transcript"
)

const globSchema = `{"type":"object","properties":{
"pattern":{"type":"string","minLength":1},
"path":{"type":"string","description":"Directory to search; default the workspace"}
},"required":["pattern"],"additionalProperties":false}`

const globFiles = 1000

// maxExpansions bounds the patterns that a glob's braces may expand to. Matching tries each, and cannot be
// interrupted.
const maxExpansions = 10_000

type globArgs struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path"`
}

func globTool(env Env) Tool {
	return define(Tool{Name: "glob", Effects: Reads, Parallel: true}, globSchema, env.glob)
}

func (env Env) glob(ctx context.Context, _ Call, args globArgs) (*Action, error) {
	if err := checkGlob(args.Pattern); err != nil {
		return nil, err
	}
	// The search starts in the literal directories at the start of the pattern, so the policy judges that path.
	dir, pattern := doublestar.SplitPattern(args.Pattern)
	if !path.IsAbs(dir) && !filepath.IsAbs(dir) && !strings.HasPrefix(dir+"/", "~/") {
		dir = filepath.Join(args.Path, dir)
	}
	dir, pattern = env.enterLiteralDirs(dir, pattern)
	if pattern == "" {
		pattern = "*"
	}
	root, err := env.findExisting(dir)
	if err != nil {
		return nil, err
	}
	check := func() error {
		info, err := os.Stat(root.path)
		if err != nil {
			return fileError(root.shown, err)
		}
		if !info.IsDir() {
			return fmt.Errorf("%s is a file; glob searches a directory", root.shown)
		}
		return nil
	}
	return env.readAction(ctx, root, "Find "+pattern+" in "+root.String(), check, func(ctx context.Context) (Result, error) {
		text, listed := env.listFiles(ctx, root, pattern)
		return Result{Text: text, Details: transcript.Details{Count: transcript.Count{N: listed, Unit: "file"}}}, ctx.Err()
	})
}

// checkGlob refuses a pattern that is malformed, or too costly to match.
func checkGlob(pattern string) error {
	if !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf(`the pattern %q has an unclosed [ or {; for the character itself, write \[ or \{`, Clip(pattern, 200))
	}
	if countExpansions(pattern) > maxExpansions {
		return errors.New("the pattern has too many alternatives in braces; use * in the place of some")
	}
	return nil
}

// countExpansions returns how many patterns the braces in pattern expand to. It overestimates if they nest.
func countExpansions(pattern string) float64 {
	product, open := 1.0, []float64{}
	for i := 0; i < len(pattern); i++ {
		switch last := len(open) - 1; {
		case pattern[i] == '\\':
			i++
		case pattern[i] == '{':
			open = append(open, 1)
		case pattern[i] == ',' && last >= 0:
			open[last]++
		case pattern[i] == '}' && last >= 0:
			product, open = product*open[last], open[:last]
		}
	}
	return product
}

func (env Env) listFiles(ctx context.Context, root resolvedPath, pattern string) (text string, listed int) {
	depth, anyDepth := strings.Count(pattern, "/")+1, strings.Contains(pattern, "**")
	if anyDepth {
		depth = math.MaxInt
	}
	matching := orLiteral(pattern)
	var links nameList
	noteLink := func(link skippedLink) {
		if link.toDir && mayMatchUnder(pattern, link.rel) || !link.toDir && doublestar.MatchUnvalidated(matching, link.rel) {
			links.add(link.shown)
		}
	}
	var out strings.Builder
	for rel, file := range env.filesAndLinks(ctx, root, depth, noteLink) {
		if !doublestar.MatchUnvalidated(matching, rel) {
			continue
		}
		name := toUTF8([]byte(file.shown))
		if listed == globFiles || out.Len()+len(name) > maxBody {
			return addNote(out.String(), "There are more than these "+english.Plural(listed, "file", "files")+"; narrow the pattern or the path."), listed
		}
		out.WriteString(name + "\n")
		listed++
	}
	remark := links.remark(skippedLinksRemark)
	switch {
	case listed > 0:
		return out.String() + remark, listed
	case anyDepth:
		return strings.TrimSpace("No files match. Git-ignored files are skipped.\n" + remark), 0
	}
	return strings.TrimSpace("No files match. Begin the pattern with **/ to look in subdirectories. Git-ignored files are skipped.\n" + remark), 0
}

// mayMatchUnder reports whether pattern could match a path inside dir.
func mayMatchUnder(pattern, dir string) bool {
	parts := strings.Split(pattern, "/")
	for i, name := range strings.Split(dir, "/") {
		switch {
		case strings.Contains(parts[i], "**"), checkGlob(parts[i]) != nil: // Braces may span a slash.
			return true
		case i == len(parts)-1, !doublestar.MatchUnvalidated(orLiteral(parts[i]), name):
			return false
		}
	}
	return true
}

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
		return "{" + group + "," + globEscaper.Replace(group) + "}"
	})
	if checkGlob(either) != nil {
		return pattern
	}
	return either
}

// globEscaper makes each character that is special in a glob stand for itself.
var globEscaper = strings.NewReplacer(
	`\`, `\\`, `*`, `\*`, `?`, `\?`, `,`, `\,`,
	`[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`,
)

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
