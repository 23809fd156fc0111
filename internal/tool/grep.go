package tool

import (
	"context"
	"fmt"
	"iter"
	"math"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize/english"

	"agent/internal/crash"
)

const grepSchema = `{"type":"object","properties":{
"pattern":{"type":"string","minLength":1},
"path":{"type":"string","description":"File or directory; default the workspace"},
"glob":{"type":"string","description":"Files to search, as *.{js,ts}; !x leaves out"},
"context":{"type":"integer","minimum":0,"description":"Lines around a match"},
"ignore_case":{"type":"boolean"},
"files_only":{"type":"boolean","description":"Give only the paths, and not what the lines say"}
},"required":["pattern"],"additionalProperties":false}`

const (
	grepMatches = 200
	// grepContextLines is the most context that is given on each side of a match.
	grepContextLines = 50
)

type grepArgs struct {
	Pattern    string `json:"pattern"`
	Path       string `json:"path"`
	Glob       string `json:"glob"`
	Context    int    `json:"context"`
	IgnoreCase bool   `json:"ignore_case"`
	FilesOnly  bool   `json:"files_only"`
}

// search says what to look for in each file, and how to report it.
type search struct {
	pattern   *regexp.Regexp
	context   int
	filesOnly bool
}

func (args grepArgs) compile() (search, error) {
	expression := args.Pattern
	if args.IgnoreCase {
		expression = "(?i)" + expression
	}
	pattern, err := regexp.Compile(expression)
	if err != nil {
		return search{}, fmt.Errorf(`%s; the syntax is Go's, with no lookaround, and \ makes a symbol literal`, Clip(err.Error(), 300))
	}
	if args.FilesOnly {
		return search{pattern: pattern, filesOnly: true}, nil
	}
	return search{pattern: pattern, context: min(args.Context, grepContextLines)}, nil
}

func (env Env) grep(ctx context.Context, _ Call, args grepArgs) (*Action, error) {
	s, err := args.compile()
	if err != nil {
		return nil, err
	}
	filter, err := env.parseFileFilter(args.Glob)
	if err != nil {
		return nil, err
	}
	root, err := env.find(args.Path)
	if err != nil {
		return nil, err
	}
	var isDir bool
	check := func() error {
		if info, err := os.Stat(root.path); err == nil && info.IsDir() {
			isDir = true
			return nil
		}
		_, err := root.regular()
		return err
	}
	title := "Search for " + args.Pattern + " in " + root.String()
	if args.Glob != "" {
		title += " (" + args.Glob + ")"
	}
	return env.reading(ctx, root, title, check, func(ctx context.Context) (Result, error) {
		if !isDir { // As in ripgrep, a file that is named is searched whatever the glob is.
			return Result{Text: s.run(ctx, slices.Values([]place{root}))}, ctx.Err()
		}
		var searched bool
		text := s.run(ctx, func(yield func(place) bool) {
			for rel, file := range env.files(ctx, root, math.MaxInt) {
				if !filter.admits(rel, file.shown) {
					continue
				}
				searched = true
				if !yield(file) {
					return
				}
			}
		})
		if !searched && args.Glob != "" {
			text += " No file fits the glob."
		}
		return Result{Text: text}, ctx.Err()
	})
}

// maxMatches is how many matching lines, or files, a result holds.
func (s search) maxMatches() int {
	if s.filesOnly {
		return globFiles
	}
	return grepMatches
}

// run searches several files at once, and reports in the order of files.
func (s search) run(ctx context.Context, files iter.Seq[place]) string {
	type job struct {
		file  place
		found chan []resultLine
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	work, inOrder := make(chan job, 64), make(chan job, 64)
	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() {
		defer close(work)
		defer close(inOrder)
		for file := range files {
			if ctx.Err() != nil {
				return
			}
			j := job{file, make(chan []resultLine, 1)}
			work <- j
			inOrder <- j
		}
	})
	for range min(runtime.GOMAXPROCS(0), 8) {
		workers.Go(func() {
			defer crash.Guard()
			scanner := newFileScanner(s)
			for j := range work {
				j.found <- scanner.scan(ctx, j.file)
			}
		})
	}

	var out strings.Builder
	var matches int
	var full bool
	for j := range inOrder {
		for _, line := range <-j.found {
			beyondLimit := matches == s.maxMatches() && (line.isMatch || line.afterGap)
			full = full || beyondLimit || out.Len()+len(line.text) > maxBody
			if full {
				stop()
				break
			}
			if line.afterGap && s.context > 0 && out.Len() > 0 {
				out.WriteString("--\n")
			}
			out.WriteString(line.text)
			if line.isMatch {
				matches++
			}
		}
	}
	if out.Len() == 0 && ctx.Err() != nil {
		return ""
	}
	return s.conclude(out.String(), matches, full)
}

// conclude adds the closing remark. Where not every line is a match, the remark
// gives the count, which the cards of the terminal and the page read.
func (s search) conclude(text string, matches int, full bool) string {
	const advice = "; narrow the pattern or the path."
	count := english.Plural(matches, "match", "matches")
	if s.filesOnly {
		count = english.Plural(matches, "file", "files")
	}
	switch onlyMatches := s.context == 0 && !s.filesOnly; {
	case text == "":
		return "No matches. Binary and git-ignored files are skipped, and so are file names: find those with glob."
	case onlyMatches && full:
		return addNote(text, "There are more than these "+english.Plural(matches, "line", "lines")+advice)
	case onlyMatches:
		return text
	case full:
		return addNote(text, "Found "+count+". There are more lines"+advice)
	case s.filesOnly:
		return addNote(text, "Found "+count+". To see what the lines say, call grep without files_only.")
	}
	return addNote(text, "Found "+count+".")
}
