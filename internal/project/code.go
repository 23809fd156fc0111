package project

import (
	"bytes"
	"slices"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// ranges are parts of a text, in order.
type ranges []text.Segment

func (rs ranges) contain(offset int) bool {
	_, found := slices.BinarySearchFunc(rs, offset, func(r text.Segment, offset int) int {
		switch {
		case r.Stop <= offset:
			return -1
		case r.Start > offset:
			return 1
		}
		return 0
	})
	return found
}

// findCode returns the inline code of a Markdown text, and its blocks of code and HTML comments.
func findCode(markdown string) (inline, blocks ranges) {
	addLines := func(lines *text.Segments) { blocks = append(blocks, lines.Sliced(0, lines.Len())...) }
	document := parseBlocksAndCode([]byte(markdown))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // The function returns no error.
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.CodeBlock, *ast.FencedCodeBlock:
			addLines(node.Lines())
		case *ast.RawHTML:
			addLines(node.Segments)
		case *ast.HTMLBlock:
			if node.HTMLBlockType == ast.HTMLBlockType2 {
				addLines(node.Lines())
			}
		case *ast.Text:
			if node.Parent().Kind() == ast.KindCodeSpan {
				inline = append(inline, node.Segment)
			}
		}
		return ast.WalkContinue, nil
	})
	return inline, blocks
}

// parseBlocksAndCode leaves out links and very deep nesting, on which the parser's time grows with the square of the size.
// It may change source.
func parseBlocksAndCode(source []byte) ast.Node {
	const deepest = 80
	for line := range bytes.Lines(source) {
		if len(line)-len(bytes.TrimLeft(line, " \t>-+*.)0123456789")) > deepest {
			line[deepest] = 'x'
		}
	}
	return parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 1), util.Prioritized(parser.NewRawHTMLParser(), 2)),
	).Parse(text.NewReader(source))
}
