package tool

import (
	"context"
	"fmt"
	"iter"
	"math"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize/english"

	"agent/internal/crash"
	"agent/internal/transcript"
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
	// beyondASCII is set if the pattern has characters whose bytes depend on a file's encoding.
	beyondASCII bool
}

// findings is the outcome of a search.
type findings struct {
	text    string
	matches int
	// full is set if more was found than fits in a result.
	full    bool
	notUTF8 nameList
}

func grepTool(env Env) Tool {
	return define(Tool{Name: "grep", Effects: Reads, Parallel: true}, grepSchema, env.grep)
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
	s := search{pattern: pattern, filesOnly: args.FilesOnly, beyondASCII: !isASCII(args.Pattern)}
	if !args.FilesOnly {
		s.context = min(args.Context, grepContextLines)
	}
	return s, nil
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
	root, err := env.findExisting(args.Path)
	if err != nil {
		return nil, err
	}
	var isDir bool
	check := func() error {
		isDir = root.isDir()
		if isDir {
			return nil
		}
		_, err := root.statRegular()
		return err
	}
	title := "Search for " + args.Pattern + " in " + root.String()
	if args.Glob != "" {
		title += " (" + args.Glob + ")"
	}
	return env.readAction(ctx, root, title, check, func(ctx context.Context) (Result, error) {
		if !isDir { // As in ripgrep, a file that is named is searched whatever the glob is.
			return s.result(ctx, s.run(ctx, slices.Values([]resolvedPath{root})), ""), ctx.Err()
		}
		var searched bool
		var links nameList
		noteLink := func(link skippedLink) {
			if link.toDir || filter.admits(link.rel, link.shown) {
				links.add(link.shown)
			}
		}
		found := s.run(ctx, func(yield func(resolvedPath) bool) {
			for rel, file := range env.filesAndLinks(ctx, root, math.MaxInt, noteLink) {
				if !filter.admits(rel, file.shown) {
					continue
				}
				searched = true
				if !yield(file) {
					return
				}
			}
		})
		remarks := links.remark(skippedLinksRemark)
		if !searched && args.Glob != "" {
			remarks += "[No file fits the glob.]\n"
		}
		return s.result(ctx, found, remarks), ctx.Err()
	})
}

// maxMatches is how many matching lines, or files, a result holds.
func (s search) maxMatches() int {
	if s.filesOnly {
		return globFiles
	}
	return grepMatches
}

// run searches several files concurrently, and reports their matches in the order of files.
func (s search) run(ctx context.Context, files iter.Seq[resolvedPath]) (f findings) {
	type job struct {
		file  resolvedPath
		found chan fileResult
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	work, inOrder := make(chan job, 64), make(chan job, 64)
	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() {
		defer crash.Guard()
		defer close(work)
		defer close(inOrder)
		for file := range files {
			if ctx.Err() != nil {
				return
			}
			j := job{file, make(chan fileResult, 1)}
			work <- j
			inOrder <- j
		}
	})
	for range min(runtime.GOMAXPROCS(0), 8) {
		workers.Go(func() {
			defer crash.Guard()
			scanner := newFileScanner(s)
			for j := range work {
				lines := scanner.scan(ctx, j.file)
				j.found <- fileResult{lines, scanner.notUTF8}
			}
		})
	}

	var out strings.Builder
	for j := range inOrder {
		result := <-j.found
		if result.notUTF8 && !f.full {
			f.notUTF8.add(j.file.shown)
		}
		for _, line := range result.lines {
			beyondLimit := f.matches == s.maxMatches() && (line.isMatch || line.afterGap)
			f.full = f.full || beyondLimit || out.Len()+len(line.text) > maxBody
			if f.full {
				stop()
				break
			}
			if line.afterGap && s.context > 0 && out.Len() > 0 {
				out.WriteString("--\n")
			}
			out.WriteString(line.text)
			if line.isMatch {
				f.matches++
			}
		}
	}
	f.text = out.String()
	return f
}

// result adds the remarks, which are whole lines, to what was found. Unless every line
// is a match, a closing line gives the count.
func (s search) result(ctx context.Context, f findings, remarks string) Result {
	const advice = "; narrow the pattern or the path."
	details := transcript.Details{Count: transcript.Count{N: f.matches, Unit: "match"}}
	remarks += f.notUTF8.remark("Not UTF-8, so text beyond ASCII may be shown wrongly or missed: %s.")
	text := f.text + remarks
	switch {
	case f.text == "" && ctx.Err() != nil:
		return Result{}
	case f.text == "":
		text = strings.TrimSpace("No matches. Binary and git-ignored files are skipped, and so are file names: find those with glob.\n" + remarks)
	case s.context > 0 || s.filesOnly:
		details.EndsWithCount = true
		ending := "."
		if s.filesOnly {
			details.Count.Unit, ending = "file", ". To see what the lines say, call grep without files_only."
		}
		if f.full {
			ending = ". There are more lines" + advice
		}
		text = addNote(text, "Found "+english.Plural(f.matches, details.Count.Unit, "")+ending)
	case f.full:
		text = addNote(text, "There are more than these "+english.Plural(f.matches, "line", "lines")+advice)
	}
	return Result{Text: text, Details: details}
}
