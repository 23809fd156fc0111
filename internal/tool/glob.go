package tool

import (
	"context"
	"fmt"
	"math"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const globSchema = `{"type":"object","properties":{
"pattern":{"type":"string","minLength":1},
"path":{"type":"string","description":"Directory to search; default the workspace"}
},"required":["pattern"],"additionalProperties":false}`

const globFiles = 1000

type searchArgs struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path"`
}

func (env Env) glob(_ context.Context, _ Call, args searchArgs) (*Action, error) {
	if !doublestar.ValidatePattern(args.Pattern) {
		return nil, fmt.Errorf("the pattern %q has an unclosed [ or {", clipMiddle(args.Pattern, 200))
	}
	// The directories that a pattern spells out are where the search starts, so
	// those are what the policy judges.
	dir, pattern := doublestar.SplitPattern(args.Pattern)
	if pattern == "" {
		pattern = "*"
	}
	if !path.IsAbs(dir) && !filepath.IsAbs(dir) && !strings.HasPrefix(dir+"/", "~/") {
		dir = filepath.Join(args.Path, dir)
	}
	root, err := env.find(dir)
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
	return env.reading(root, "Find "+pattern+" in "+root.String(), check, func(ctx context.Context) (Result, error) {
		return Result{Text: env.listFiles(ctx, root, pattern)}, ctx.Err()
	})
}

func (env Env) listFiles(ctx context.Context, root place, pattern string) string {
	depth, anyDepth := strings.Count(pattern, "/")+1, strings.Contains(pattern, "**")
	if anyDepth {
		depth = math.MaxInt
	}
	var out strings.Builder
	var listed int
	for rel, file := range env.files(ctx, root, depth) {
		if !doublestar.MatchUnvalidated(pattern, rel) {
			continue
		}
		name := legible([]byte(file.shown))
		if listed == globFiles || out.Len()+len(name) > maxBody {
			return addNote(out.String(), "There are more than these "+count(listed, "file")+"; narrow the pattern or the path.")
		}
		out.WriteString(name + "\n")
		listed++
	}
	switch {
	case listed > 0:
		return out.String()
	case anyDepth:
		return "No files match. Git-ignored files are skipped."
	}
	return "No files match. Begin the pattern with **/ to look in subdirectories. Git-ignored files are skipped."
}
