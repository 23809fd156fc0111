package markdown

import (
	"github.com/gdamore/tcell/v2"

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
	indent := styled.Spaces(min(2, width-narrowest))
	return styled.Hang(indent, indent, highlighted(source, language).Break(width-len(indent.String())))
}

func highlighted(source, language string) (line styled.Line) {
	for piece, class := range highlight.Pieces(styled.New(source, styled.Plain).String(), language) {
		line = line.Add(piece, classStyles[class])
	}
	return line
}
