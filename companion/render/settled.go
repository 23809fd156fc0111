package render

import (
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// outline finds blocks, and does not look inside them.
var outline = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(parser.WithBlockParsers(blockParsers()...))
})

// Settled returns the length of the prefix of a streaming reply that consists of
// finished top-level blocks. It is never inside a fence or a list, so the prefix
// and the rest can be rendered apart, and the prefix only once.
func Settled(source string) int {
	settled := 0
	for len(source)-settled > longestMarkdown {
		more := finished(source[settled : settled+longestMarkdown])
		if more == 0 {
			return settled
		}
		settled += more
	}
	return settled + finished(source[settled:])
}

func finished(source string) int {
	// Half a line may yet become anything.
	lines := source[:lineStart(source, len(source))]
	if tooDeep(lines) {
		return 0
	}
	last := outline().Parse(text.NewReader([]byte(lines))).LastChild()
	if last == nil {
		return 0
	}
	endsBlank := strings.TrimLeft(lines[lineStart(lines, len(lines)-1):], " \t\r\n") == ""
	if kind := last.Kind(); kind == ast.KindHeading || kind == ast.KindParagraph && endsBlank {
		return len(lines)
	}
	return lineStart(lines, min(max(last.Pos(), 0), len(lines)-1))
}

func lineStart(source string, at int) int {
	return strings.LastIndexByte(source[:at], '\n') + 1
}
