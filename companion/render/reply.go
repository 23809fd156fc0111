package render

import (
	"strings"
	"sync"
	"time"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"agent/internal/mdext"
)

// continuation describes how one kind of block is rendered in several parts.
type continuation struct {
	// The block's HTML starts with begins. Its content lies between the first occurrence of through, and closing.
	begins, through, closing string
	// opening precedes the content of every part but the first.
	opening string
}

var continuations = []continuation{
	{codeOpening, "<code>", codeClosing, `<pre data-continues tabindex="0"><code>`},
	{"<ul>", ">\n", "</ul>\n", "<ul data-continues>"},
	{"<ol", ">\n", "</ol>\n", "<ol data-continues>"},
	{"<table", "<tbody>\n", "</tbody>\n</table>\n", `<table data-continues tabindex="0"><tbody>`},
}

// Reply renders a streaming reply incrementally, so that the cost of a frame does not grow with the reply. The
// zero value is at the start of a reply.
//
// Text is settled once its HTML can no longer change, and is then never rendered again. Finished top-level blocks
// are settled, and so are the finished lines, items or rows of a long code block, list or table. The rest of such
// a block becomes an element with the attribute data-continues. That element is highlighted separately, so a
// comment that spans the split may have the wrong colour until the reply ends.
type Reply struct {
	settled int
	// last is the boundary at the offset settled.
	last boundary
}

// Extend takes the reply so far. It returns the HTML of what has settled since the
// last call, and that of the rest.
func (r *Reply) Extend(source string) (settled, tail string) {
	return r.extend(source, time.Now().Add(highlightTime))
}

func (r *Reply) extend(source string, deadline time.Time) (settled, tail string) {
	if rest := source[r.settled:]; len(rest) > maxTotalBytes {
		*r = Reply{settled: len(source)}
		return renderWhole(rest, deadline), ""
	}
	var out strings.Builder
	for {
		head, rest := r.last.head, source[r.settled:]
		open := head + rest[:min(len(rest), maxMarkdownBytes-len(head))]
		next := lastBoundary(open)
		if next.at <= len(head) {
			return out.String(), r.markup(head+rest, deadline)
		}
		out.WriteString(r.markup(open[:next.at], deadline))
		r.settled, r.last = r.settled+next.at-len(head), next
	}
}

func (r *Reply) markup(source string, deadline time.Time) string {
	markup := renderWhole(source, deadline)
	for _, c := range continuations {
		if r.last.inBlock && strings.HasPrefix(markup, c.begins) {
			_, content, _ := strings.Cut(markup, c.through)
			return c.opening + content
		}
	}
	return markup
}

// joinParts merges the parts of each block into one element.
func joinParts(markup string) string {
	for _, c := range continuations {
		markup = strings.ReplaceAll(markup, c.closing+c.opening, "")
	}
	return markup
}

// maxOpenBlock is the length beyond which an unfinished code block, list or table is split, so that each frame
// renders only its end again.
const maxOpenBlock = 1 << 10

// blockParser finds blocks without parsing their inline content. It takes a table for a paragraph.
var blockParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(parser.WithBlockParsers(append(blockParsers(), mdext.MathBlockParser())...))
})

// boundary is an offset in Markdown at which the text can be split, and each side rendered separately.
type boundary struct {
	at      int
	inBlock bool
	// head must precede the text after a boundary inside a block. It is the code's fence or the table's header.
	head string
}

// lastBoundary returns the last boundary in source that cannot move when more text is appended.
func lastBoundary(source string) boundary {
	// An unfinished line may still turn into any kind of block, so it is left out.
	lines := source[:lineStart(source, len(source))]
	if tooDeep(lines) {
		return boundary{}
	}
	last := blockParser().Parse(text.NewReader([]byte(lines))).LastChild()
	if last == nil {
		return boundary{}
	}
	endsBlank := strings.TrimLeft(lines[lineStart(lines, len(lines)-1):], " \t\r\n") == ""
	if kind := last.Kind(); kind == ast.KindHeading || kind == ast.KindParagraph && endsBlank {
		return boundary{at: len(lines)}
	}
	start := startOf(last, lines)
	if len(lines)-start > maxOpenBlock {
		if inner := boundaryIn(last, lines); inner.inBlock && len(inner.head) < maxOpenBlock/2 {
			return inner
		}
	}
	return boundary{at: start}
}

// boundaryIn looks for a boundary inside block, which is the last block of source. The boundary in a list or a
// table precedes its last item or row, so that the text after it still parses as a list or a table.
func boundaryIn(block ast.Node, source string) boundary {
	switch lines := block.Lines(); block.Kind() {
	case ast.KindFencedCodeBlock:
		if lines.Len() == 0 || lines.At(lines.Len()-1).Stop != len(source) {
			break
		}
		fence := source[startOf(block, source):lineStart(source, lines.At(0).Start)]
		// A diagram or a formula stays in one part. Once it is too long to draw, its rest must not be drawn either.
		if mayBeDrawn(languageOf(block, []byte(source))) {
			if len(lines.Value([]byte(source))) <= maxDrawingBytes {
				break
			}
			fence = fence[:len(fence)-len(strings.TrimLeft(fence, " `~"))] + "\n"
		}
		return boundary{len(source), true, fence}
	case ast.KindList:
		return boundary{startOf(block.LastChild(), source), block.ChildCount() > 1, ""}
	case ast.KindParagraph:
		line := func(i int) int { return lineStart(source, lines.At(i).Start) }
		for rule := 1; rule+2 < lines.Len(); rule++ {
			if isRule(source[line(rule):line(rule+1)]) {
				head := source[line(rule-1):line(rule+1)]
				return boundary{line(lines.Len() - 1), isTable(head), head}
			}
		}
	}
	return boundary{}
}

func isTable(source string) bool {
	document, _ := parse(source)
	return document != nil && document.HasChildren() && document.FirstChild().Kind() == extast.KindTable
}

func startOf(block ast.Node, source string) int {
	return lineStart(source, min(max(block.Pos(), 0), len(source)-1))
}

func lineStart(source string, at int) int {
	return strings.LastIndexByte(source[:at], '\n') + 1
}
