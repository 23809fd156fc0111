package mdext

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

var urlStart = lazyRegexp(`^(?i)<?([a-z][a-z0-9+.-]*://|mailto:|www\.)`)

// subscriptParser keeps the brackets of arr[i](z), which CommonMark takes for a link.
type subscriptParser struct{}

func (subscriptParser) Trigger() []byte { return []byte{'['} }

func (subscriptParser) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, segment := block.PeekLine()
	before := bytes.TrimRight(block.Source()[:segment.Start], "_")
	if !util.IsAlphaNumeric(at(before, len(before)-1)) && !bytes.HasSuffix(before, []byte("()")) {
		return nil
	}
	line = line[:min(len(line), longestPath)]
	n := subscriptsLength(line)
	if at(line, n) != '(' || urlStart().Match(line[n+1:]) {
		return nil
	}
	block.Advance(n)
	return ast.NewTextSegment(segment.WithStop(segment.Start + n))
}

// subscriptsLength is the length of the pairs of brackets that start line, or 0 if one is not closed.
func subscriptsLength(line []byte) int {
	depth := 0
	for i, b := range line {
		switch {
		case b == '[':
			depth++
		case depth == 0:
			return i
		case b == ']':
			depth--
		}
	}
	return 0
}
