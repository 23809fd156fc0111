package markdown

import (
	"github.com/gdamore/tcell/v2"
	"github.com/yuin/goldmark/ast"

	"agent/internal/highlight"
	"agent/tui/styled"
)

var classStyles = map[highlight.Class]tcell.Style{
	"":                styled.Plain,
	highlight.Comment: styled.Dim,
	highlight.Keyword: styled.Magenta,
	highlight.Type:    styled.Cyan,
	highlight.Number:  styled.Yellow,
	highlight.String:  styled.Green,
	highlight.Name:    styled.Blue,
	highlight.Added:   styled.Green,
	highlight.Removed: styled.Red,
}

func code(source, language string, width int) []styled.Line {
	line := highlighted(source, language)
	if width < narrowest+2 {
		return line.Break(width)
	}
	var rows []styled.Line
	for _, line := range line.Lines() {
		rows = append(rows, styled.Hang(styled.Spaces(2), styled.New("↪ ", styled.Dim), line.Break(width-2))...)
	}
	return rows
}

// LastCode returns the text of the last code block, without its fence and indentation.
func LastCode(source string) (code string, found bool) {
	r, document := parse(source)
	_ = ast.Walk(document, func(n ast.Node, _ bool) (ast.WalkStatus, error) { // the walker never fails
		if n.Kind() == ast.KindFencedCodeBlock || n.Kind() == ast.KindCodeBlock {
			code, found = r.raw(n), true
		}
		return ast.WalkContinue, nil
	})
	return code, found
}

func highlighted(source, language string) (line styled.Line) {
	for piece, class := range highlight.Pieces(styled.New(source, styled.Plain).String(), language) {
		line = line.Add(piece, classStyles[class])
	}
	return line
}
