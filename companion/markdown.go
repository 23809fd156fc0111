package companion

import (
	"html"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// longestMarkdown bounds what is parsed, since some inputs take quadratic time.
const longestMarkdown = 64 << 10

// markdown has no parser for raw HTML, which therefore stays text.
var markdown = sync.OnceValue(func() goldmark.Markdown {
	blocks := without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())
	inlines := without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())
	return goldmark.New(goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(blocks...),
		parser.WithInlineParsers(inlines...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		parser.WithASTTransformers(util.Prioritized(safeLinks{}, 0)),
	)), goldmark.WithExtensions(
		// The content security policy forbids the style attributes that are the default.
		extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
		extension.Strikethrough, extension.Linkify, extension.TaskList,
	))
})

func without(parsers []util.PrioritizedValue, unwanted any) (kept []util.PrioritizedValue) {
	for _, p := range parsers {
		if p.Value != unwanted {
			kept = append(kept, p)
		}
	}
	return kept
}

// renderMarkdown returns HTML that is safe to put in the page.
func renderMarkdown(source string) string {
	var out strings.Builder
	if len(source) > longestMarkdown || markdown().Convert([]byte(source), &out) != nil {
		return "<pre>" + html.EscapeString(source) + "</pre>"
	}
	return out.String()
}

// safeLinks turns images into links, so that showing a text fetches nothing, and
// has links open in another tab.
type safeLinks struct{}

func (safeLinks) Transform(document *ast.Document, _ text.Reader, _ parser.Context) {
	var found []ast.Node
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if kind := node.Kind(); entering && (kind == ast.KindImage || kind == ast.KindLink || kind == ast.KindAutoLink) {
			found = append(found, node)
		}
		return ast.WalkContinue, nil
	})
	for _, node := range found {
		if image, ok := node.(*ast.Image); ok {
			link := ast.NewLink()
			link.Destination = image.Destination
			for image.HasChildren() {
				link.AppendChild(link, image.FirstChild())
			}
			if !link.HasChildren() {
				link.AppendChild(link, ast.NewString(image.Destination))
			}
			image.Parent().ReplaceChild(image.Parent(), image, link)
			node = link
		}
		node.SetAttributeString("target", "_blank")
		node.SetAttributeString("rel", "noopener noreferrer")
	}
}
