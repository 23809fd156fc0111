package project

import (
	"slices"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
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
	document := goldmark.DefaultParser().Parse(text.NewReader([]byte(markdown)))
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
