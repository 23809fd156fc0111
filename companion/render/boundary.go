package render

import (
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// maxOpenBlock is the length beyond which an unfinished code block, list or table is split, so that each frame
// renders only its end again.
const maxOpenBlock = 1 << 10

// blockParser finds blocks without parsing their inline content. It takes a table for a paragraph.
var blockParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(parser.WithBlockParsers(blockParsers()...))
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
