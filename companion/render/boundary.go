package render

import (
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// blockAtOnce is how much of unfinished code, a list or a table is rendered again for each frame.
const blockAtOnce = 1 << 10

// outline finds blocks, and does not look inside them. To it a table is a paragraph.
var outline = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(parser.WithBlockParsers(blockParsers()...))
})

// boundary is an offset in markdown whose two sides can be rendered apart.
type boundary struct {
	at      int
	inBlock bool
	// head reopens that block: it is the code's fence, or the table's header.
	head string
}

// finished returns the last boundary that no more of source can move.
func finished(source string) boundary {
	// Half a line may yet become anything.
	lines := source[:lineStart(source, len(source))]
	if tooDeep(lines) {
		return boundary{}
	}
	last := outline().Parse(text.NewReader([]byte(lines))).LastChild()
	if last == nil {
		return boundary{}
	}
	endsBlank := strings.TrimLeft(lines[lineStart(lines, len(lines)-1):], " \t\r\n") == ""
	if kind := last.Kind(); kind == ast.KindHeading || kind == ast.KindParagraph && endsBlank {
		return boundary{at: len(lines)}
	}
	start := startOf(last, lines)
	if len(lines)-start > blockAtOnce {
		if inner := boundaryIn(last, lines); inner.inBlock && len(inner.head) < blockAtOnce/2 {
			return inner
		}
	}
	return boundary{at: start}
}

// boundaryIn finds a boundary in the block with which source ends, if it has one. A list
// or a table keeps its last item or row for the rest, which would else not be one.
func boundaryIn(block ast.Node, source string) boundary {
	switch lines := block.Lines(); block.Kind() {
	case ast.KindFencedCodeBlock:
		if lines.Len() > 0 && lines.At(lines.Len()-1).Stop == len(source) {
			return boundary{len(source), true, source[startOf(block, source):lineStart(source, lines.At(0).Start)]}
		}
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
