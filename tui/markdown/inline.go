package markdown

import (
	"strings"

	"github.com/gdamore/tcell/v2"
	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/util"

	"agent/internal/mdext"
	"agent/tui/styled"
)

// inlines adds the children of parent to line.
func (r renderer) inlines(line styled.Line, parent ast.Node, style tcell.Style) styled.Line {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		line = r.inline(line, n, style)
	}
	return line
}

func (r renderer) inline(line styled.Line, node ast.Node, style tcell.Style) styled.Line {
	switch n := node.(type) {
	case *ast.Text:
		if n.IsRaw() {
			return line.Add(strings.ReplaceAll(string(n.Value(r.source)), "\n", " "), style)
		}
		line = line.Add(unescape(n.Value(r.source)), style)
		// Unlike standard markdown, a single line break is kept, because models write one on purpose.
		if n.SoftLineBreak() || n.HardLineBreak() {
			line = line.Add("\n", style)
		}
		return line
	case *ast.String:
		return line.Add(string(n.Value), style)
	case *ast.CodeSpan:
		return r.inlines(line, n, tinted(style, styled.Cyan))
	case *ast.Emphasis:
		if n.Level > 1 {
			return r.inlines(line, n, style.Bold(true))
		}
		return r.inlines(line, n, style.Italic(true))
	case *gfm.Strikethrough:
		return r.inlines(line, n, style.StrikeThrough(true))
	case *gfm.TaskCheckBox:
		if n.IsChecked {
			return line.Add("[x] ", styled.Green)
		}
		return line.Add("[ ] ", styled.Dim)
	case *ast.Link:
		return r.link(line, n, unescape(n.Destination), style)
	case *ast.Image:
		return r.link(line.Add("image: ", styled.Dim), n, unescape(n.Destination), style)
	case *ast.AutoLink:
		return line.Add(string(n.Label(r.source)), tinted(style, styled.Blue).Underline(true))
	case *mdext.Math:
		return line.Add(n.Source, style)
	case *mdext.LineBreak:
		return line.Add("\n", style)
	case *ast.RawHTML:
		return line.Add(string(n.Segments.Value(r.source)), style)
	default:
		return r.inlines(line, n, style)
	}
}

// link shows the target beside the label, so that a label cannot disguise it.
func (r renderer) link(line styled.Line, n ast.Node, target string, style tcell.Style) styled.Line {
	label := r.inlines(nil, n, tinted(style, styled.Blue).Underline(true))
	line = append(line, label...)
	if target == "" || target == label.String() {
		return line
	}
	return line.Add(" ("+target+")", styled.Dim)
}

func tinted(style, tint tcell.Style) tcell.Style {
	colour, _, _ := tint.Decompose()
	return style.Foreground(colour)
}

func unescape(text []byte) string {
	return string(util.UnescapePunctuations(util.ResolveEntityNames(util.ResolveNumericReferences(text))))
}
