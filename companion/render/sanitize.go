package render

import (
	"fmt"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// sanitizeMarkdown rewrites untrusted Markdown from its syntax tree, so that any other renderer shows the same as
// the function Markdown: no raw HTML, no image, and no unclosed block that would swallow the following text. If
// the rewritten text is still unsafe, the source is shown as a code block.
func sanitizeMarkdown(source string) string {
	if document, printable := parse(source); document != nil {
		if sanitized := blockWriter(printable).blocks(document, "\n\n"); contained(sanitized) {
			return sanitized
		}
	}
	return fenced("text", source)
}

// dialects are parsers for CommonMark and GitHub's Markdown. Unlike ours, they allow raw HTML.
var dialects = sync.OnceValue(func() []parser.Parser {
	return []parser.Parser{goldmark.DefaultParser(), goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser()}
})

// contained reports whether every dialect reads sanitized as free of raw HTML and images, with no block left open.
func contained(sanitized string) bool {
	for _, dialect := range dialects() {
		source := []byte(sanitized + "\n\n## next\n")
		document := dialect.Parse(text.NewReader(source))
		safe := document.LastChild().Kind() == ast.KindHeading
		_ = ast.Walk(document, func(node ast.Node, _ bool) (ast.WalkStatus, error) {
			if tag, ok := node.(*ast.RawHTML); ok && string(tag.Segments.Value(source)) == cellBreak {
				return ast.WalkContinue, nil
			}
			kind := node.Kind()
			safe = safe && kind != ast.KindRawHTML && kind != ast.KindHTMLBlock && kind != ast.KindImage
			return ast.WalkContinue, nil
		})
		if !safe {
			return false
		}
	}
	return true
}

// blockWriter rewrites blocks as safe Markdown. It holds the source text that their nodes refer to.
type blockWriter []byte

func (t blockWriter) blocks(parent ast.Node, between string) string {
	var blocks []string
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if block := t.block(node); block != "" {
			blocks = append(blocks, block)
		}
	}
	return strings.Join(blocks, between)
}

func (t blockWriter) block(node ast.Node) string {
	switch node := node.(type) {
	case *ast.Heading:
		// Levels 1 and 2 belong to the export itself, and a reply must not be able to imitate them.
		return strings.Repeat("#", min(node.Level+2, 6)) + " " + strings.ReplaceAll(t.inlines(node), "\n", " ")
	case *ast.ThematicBreak:
		return "***"
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		return fenced(languageOf(node, t), string(node.Lines().Value(t)))
	case *ast.Blockquote:
		return quoted(t.blocks(node, "\n\n"))
	case *ast.List:
		return t.list(node)
	case *extast.Table:
		return t.table(node)
	default:
		lines := strings.Split(t.inlines(node), "\n")
		for i, line := range lines {
			lines[i] = escapeLineStart(strings.TrimLeft(line, " "))
		}
		return strings.Join(lines, "\n")
	}
}

func (t blockWriter) list(list *ast.List) string {
	between := "\n\n"
	if list.IsTight {
		between = "\n"
	}
	var items []string
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		marker := fmt.Sprintf("%c ", list.Marker)
		if list.IsOrdered() {
			marker = fmt.Sprint(list.Start+len(items)) + marker
		}
		items = append(items, marker+strings.ReplaceAll(t.blocks(item, between), "\n", "\n"+strings.Repeat(" ", len(marker))))
	}
	return strings.Join(items, between)
}

var alignments = map[extast.Alignment]string{
	extast.AlignNone: "---", extast.AlignLeft: ":--", extast.AlignRight: "--:", extast.AlignCenter: ":-:",
}

func (t blockWriter) table(table *extast.Table) string {
	var rows []string
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var cells, rules []string
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			cells, rules = append(cells, t.inlines(cell)), append(rules, alignments[cell.(*extast.TableCell).Alignment])
		}
		rows = append(rows, "| "+strings.Join(cells, " | ")+" |")
		if len(rows) == 1 {
			rows = append(rows, "| "+strings.Join(rules, " | ")+" |")
		}
	}
	return strings.Join(rows, "\n")
}

func (t blockWriter) inlines(block ast.Node) string {
	p := inlineWriter{source: t, inCell: block.Kind() == extast.KindTableCell}
	p.children(block)
	p.mark("")
	return p.out.String()
}
