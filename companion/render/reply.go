package render

import (
	"strings"
	"sync"
	"time"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// codeAtOnce is how much of an unfinished block of code is rendered again for each frame.
const codeAtOnce = 1 << 10

// outline finds blocks, and does not look inside them.
var outline = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(parser.WithBlockParsers(blockParsers()...))
})

// Reply renders a streaming reply so that a frame costs no more as the reply grows.
// The zero value is at a reply's start.
//
// Finished top-level blocks settle, and so do the lines of a long block of code.
// The rest of that block then begins with <pre data-continues>. It is coloured
// by itself, so a comment across the cut looks wrong until the reply has ended.
type Reply struct {
	settled int
	// fence is the line that opened the code in which settled lies, if it does.
	fence string
}

// Extend takes the reply so far. It returns the HTML of what has settled since the
// last call, and that of the rest.
func (r *Reply) Extend(source string) (settled, tail string) {
	return r.extend(source, time.Now().Add(highlightTime))
}

func (r *Reply) extend(source string, deadline time.Time) (settled, tail string) {
	if rest := source[r.settled:]; len(rest) > mostInParts {
		r.settled, r.fence = len(source), ""
		return atOnce(rest, deadline), ""
	}
	var out strings.Builder
	for {
		rest := source[r.settled:]
		open := r.fence + rest[:min(len(rest), longestMarkdown-len(r.fence))]
		n, fence := finished(open)
		if n <= len(r.fence) {
			return out.String(), r.markup(r.fence+rest, deadline)
		}
		out.WriteString(r.markup(open[:n], deadline))
		r.settled, r.fence = r.settled+n-len(r.fence), fence
	}
}

func (r *Reply) markup(source string, deadline time.Time) string {
	markup := atOnce(source, deadline)
	if rest, isCode := strings.CutPrefix(markup, codeOpening); isCode && r.fence != "" {
		return continuedOpening + rest
	}
	return markup
}

// finished returns how much of source can be rendered apart from the rest and, if
// that ends within code, the line that opened it.
func finished(source string) (n int, fence string) {
	// Half a line may yet become anything.
	lines := source[:lineStart(source, len(source))]
	if tooDeep(lines) {
		return 0, ""
	}
	last := outline().Parse(text.NewReader([]byte(lines))).LastChild()
	if last == nil {
		return 0, ""
	}
	endsBlank := strings.TrimLeft(lines[lineStart(lines, len(lines)-1):], " \t\r\n") == ""
	if kind := last.Kind(); kind == ast.KindHeading || kind == ast.KindParagraph && endsBlank {
		return len(lines), ""
	}
	start := lineStart(lines, min(max(last.Pos(), 0), len(lines)-1))
	if code := last.Lines(); last.Kind() == ast.KindFencedCodeBlock && code.Len() > 0 && code.At(code.Len()-1).Stop == len(lines) {
		fence = lines[start:lineStart(lines, code.At(0).Start)]
		if len(fence) < codeAtOnce && len(lines)-start-len(fence) > codeAtOnce {
			return len(lines), fence
		}
	}
	return start, ""
}

func lineStart(source string, at int) int {
	return strings.LastIndexByte(source[:at], '\n') + 1
}
