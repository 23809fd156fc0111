package tool

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"os"
	"regexp"
	"runtime"
	"strings"
	"sync"

	"github.com/dustin/go-humanize/english"

	"agent/internal/crash"
)

const grepSchema = `{"type":"object","properties":{
"pattern":{"type":"string","minLength":1},
"path":{"type":"string","description":"File or directory; default the workspace"}
},"required":["pattern"],"additionalProperties":false}`

const (
	grepMatches   = 200
	grepLineBytes = 400
	// A longer line is searched in pieces of this size, each with the end of the one before.
	grepBufferBytes  = 1 << 20
	grepOverlapBytes = 4 << 10
)

func (env Env) grep(_ context.Context, _ Call, args searchArgs) (*Action, error) {
	pattern, err := regexp.Compile(args.Pattern)
	if err != nil {
		return nil, fmt.Errorf(`%s; the syntax is Go's, with no lookaround, and \ makes a symbol literal`, Clip(err.Error(), 300))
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
	return env.reading(root, "Search for "+args.Pattern+" in "+root.String(), check, func(ctx context.Context) (Result, error) {
		files := func(yield func(string, place) bool) { yield("", root) }
		if isDir {
			files = env.files(ctx, root, math.MaxInt)
		}
		return Result{Text: searchFiles(ctx, files, pattern)}, ctx.Err()
	})
}

// searchFiles searches several files at once, and reports in the order of files.
func searchFiles(ctx context.Context, files iter.Seq2[string, place], pattern *regexp.Regexp) string {
	type job struct {
		file    place
		matches chan []string
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	work, inOrder := make(chan job, 64), make(chan job, 64)
	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() {
		defer close(work)
		defer close(inOrder)
		for _, file := range files {
			if ctx.Err() != nil {
				return
			}
			j := job{file, make(chan []string, 1)}
			work <- j
			inOrder <- j
		}
	})
	for range min(runtime.GOMAXPROCS(0), 8) {
		workers.Go(func() {
			defer crash.Guard()
			lines := bufio.NewReaderSize(nil, grepBufferBytes)
			for j := range work {
				j.matches <- searchFile(ctx, lines, j.file, pattern)
			}
		})
	}

	var out strings.Builder
	var listed int
	var full bool
	for j := range inOrder {
		for _, match := range <-j.matches {
			if full = full || listed == grepMatches || out.Len()+len(match) > maxBody; full {
				stop()
				break
			}
			out.WriteString(match)
			listed++
		}
	}
	switch {
	case full:
		return addNote(out.String(), "There are more than these "+english.Plural(listed, "line", "lines")+"; narrow the pattern or the path.")
	case listed == 0 && ctx.Err() == nil:
		return "No matches. Binary and git-ignored files are skipped."
	}
	return out.String()
}

// searchFile returns the file's matching lines, up to one more than a result
// holds. A file that is binary or cannot be read has none.
func searchFile(ctx context.Context, lines *bufio.Reader, file place, pattern *regexp.Regexp) (matches []string) {
	f, err := file.open()
	if err != nil {
		return nil
	}
	defer f.Close()
	if openText(lines, f) != nil {
		return nil
	}
	var overlap []byte
	for number, reported := 1, 0; len(matches) <= grepMatches && ctx.Err() == nil; {
		piece, err := lines.ReadSlice('\n')
		if len(piece) == 0 {
			break
		}
		if len(overlap) > 0 {
			overlap = append(overlap, piece...)
			piece = overlap
		}
		if line := trimLineEnd(piece); number > reported && pattern.Match(line) {
			matches = append(matches, fmt.Sprintf("%s:%d:%s\n", legible([]byte(file.shown)), number, excerpt(line, pattern)))
			reported = number
		}
		if overlap = overlap[:0]; errors.Is(err, bufio.ErrBufferFull) {
			overlap = append(overlap, piece[len(piece)-grepOverlapBytes:]...)
		} else {
			number++
		}
	}
	return matches
}

// excerpt is the line, or of a long one the part around its first match.
func excerpt(line []byte, pattern *regexp.Regexp) string {
	if len(line) <= grepLineBytes {
		return legible(line)
	}
	start := runeStart(line, max(0, pattern.FindIndex(line)[0]-grepLineBytes/4))
	end := runeStart(line, min(len(line), start+grepLineBytes))
	text := legible(line[start:end])
	if start > 0 {
		text = "…" + text
	}
	if end < len(line) {
		text += "…"
	}
	return text
}
