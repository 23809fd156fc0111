package markdown

import (
	"fmt"
	"strings"
	"sync"

	"github.com/gdamore/tcell/v2"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"agent/internal/highlight"
	"agent/internal/mdext"
	"agent/tui/styled"
)

const (
	// proseWidth is the widest that prose is laid out, since longer rows are hard to read.
	proseWidth = 110
	// narrowest is the least width of a table's column, and the width below which nested blocks are not indented further.
	narrowest = 8
)

var sharedParser = sync.OnceValue(func() parser.Parser {
	return goldmark.New(goldmark.WithExtensions(extension.GFM, mdext.Extension)).Parser()
})

// renderer lays out the nodes of one parsed source.
type renderer struct{ source []byte }

func parse(source string) (renderer, ast.Node) {
	r := renderer{[]byte(strings.ReplaceAll(source, "\r\n", "\n"))}
	return r, sharedParser().Parse(text.NewReader(r.source))
}

func render(source string, width int) []styled.Line {
	r, document := parse(source)
	return r.children(document, width, true)
}

func (r renderer) children(parent ast.Node, width int, spaced bool) []styled.Line {
	var rows []styled.Line
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		block := r.block(n, width)
		if spaced && len(rows) > 0 && len(block) > 0 {
			rows = append(rows, nil)
		}
		rows = append(rows, block...)
	}
	return rows
}

func (r renderer) block(node ast.Node, width int) []styled.Line {
	switch n := node.(type) {
	case *ast.Paragraph, *ast.TextBlock:
		if !n.HasChildren() {
			return nil
		}
		return r.inlines(nil, n, styled.Plain).Wrap(min(width, proseWidth))
	case *ast.Heading:
		style := styled.Bold
		if n.Level <= 2 {
			style = styled.Magenta.Bold(true).Underline(n.Level == 1)
		}
		return r.inlines(nil, n, style).Wrap(min(width, proseWidth))
	case *ast.ThematicBreak:
		return []styled.Line{styled.Rule(min(width, proseWidth))}
	case *ast.Blockquote:
		bar := styled.New("▎ ", styled.Dim)
		return r.nested(n, bar, bar, width, true)
	case *ast.List:
		return r.list(n, width)
	case *ast.FencedCodeBlock:
		return code(r.raw(n), string(n.Language(r.source)), width)
	case *ast.CodeBlock:
		return code(r.raw(n), "", width)
	case *mdext.MathBlock:
		return styled.New(strings.TrimSuffix(r.raw(n), "\n"), styled.Plain).Wrap(width)
	case *gfm.Table:
		return r.table(n, width)
	case *ast.HTMLBlock:
		html := r.raw(n)
		if n.HasClosure() {
			html += string(n.ClosureLine.Value(r.source))
		}
		return styled.New(html, styled.Plain).Wrap(width)
	case *ast.LinkReferenceDefinition:
		return styled.New(fmt.Sprintf("[%s]: %s", n.Label, n.Destination), styled.Dim).Wrap(width)
	default:
		return r.children(n, width, true)
	}
}

func (r renderer) raw(n ast.Node) string { return string(n.Lines().Value(r.source)) }

func (r renderer) nested(n ast.Node, first, rest styled.Line, width int, spaced bool) []styled.Line {
	inner := width - first.Width()
	if inner < narrowest {
		return r.children(n, width, spaced)
	}
	rows := r.children(n, inner, spaced)
	if len(rows) == 0 {
		return []styled.Line{first}
	}
	return styled.Hang(first, rest, rows)
}

func (r renderer) list(list *ast.List, width int) []styled.Line {
	var rows []styled.Line
	number := list.Start
	digits := len(fmt.Sprint(number + list.ChildCount() - 1))
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		marker := styled.New("• ", styled.Dim)
		if list.IsOrdered() {
			marker = styled.New(fmt.Sprintf("%*d. ", digits, number), styled.Dim)
			number++
		}
		if !list.IsTight && len(rows) > 0 {
			rows = append(rows, nil)
		}
		rows = append(rows, r.nested(item, marker, styled.Spaces(marker.Width()), width, !list.IsTight)...)
	}
	return rows
}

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
