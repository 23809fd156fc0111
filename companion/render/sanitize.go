package render

import (
	"bufio"
	"fmt"
	"html"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"

	"agent/internal/mdext"
	"agent/internal/transcript"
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
	case *mdext.MathBlock:
		if tex := node.TeX(t); tex != "" {
			return fenced("math", tex)
		}
		return literal(string(node.Lines().Value(t)))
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

// cellBreak ends a line in a table's cell. It is the only HTML in sanitized Markdown.
const cellBreak = "<br>"

// inlineWriter rewrites the inline content of one block as safe Markdown.
type inlineWriter struct {
	source []byte
	inCell bool
	// words is the plain text since the last call of mark. It has not been escaped yet.
	words, out strings.Builder
}

// mark escapes and writes the pending words, and then writes syntax unescaped.
func (p *inlineWriter) mark(syntax string) {
	words := escapeInline(p.words.String())
	// An exclamation mark directly before a link would turn the link into an image.
	if before, found := strings.CutSuffix(words, "!"); found && strings.HasPrefix(syntax, "[") {
		words = before + `\!`
	}
	p.out.WriteString(words + syntax)
	p.words.Reset()
}

func (p *inlineWriter) children(parent ast.Node) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			p.words.WriteString(decoded(node.Value(p.source)))
			if node.HardLineBreak() {
				p.mark("  \n")
			} else if node.SoftLineBreak() {
				p.mark("\n")
			}
		case *ast.String:
			p.words.Write(node.Value)
		case *mdext.LineBreak:
			if p.inCell {
				p.mark(cellBreak)
			} else {
				p.mark("  \n")
			}
		case *mdext.Math:
			p.math(node)
		case *ast.CodeSpan:
			p.code(node)
		case *ast.Emphasis:
			p.within(node, strings.Repeat("*", node.Level), strings.Repeat("*", node.Level))
		case *extast.Strikethrough:
			p.within(node, "~~", "~~")
		case *extast.TaskCheckBox:
			p.mark(map[bool]string{true: "[x] ", false: "[ ] "}[node.IsChecked])
		case *ast.Link, *ast.Image, *ast.AutoLink:
			p.link(node)
		}
	}
}

// math writes a formula between dollar signs, which most renderers know. One that a renderer without formulas could
// take for HTML, a link or the end of a cell is written as plain text instead.
func (p *inlineWriter) math(formula *mdext.Math) {
	tex, dollars := oneLine.Replace(formula.TeX), "$"
	if formula.Display {
		dollars = "$$"
	}
	mayBeTag := strings.Count(tex, "<") > strings.Count(tex, "< ")
	if mayBeTag || strings.Contains(tex, "](") || strings.Contains(tex, "]:") || p.inCell && strings.Contains(tex, "|") {
		p.words.WriteString(oneLine.Replace(formula.Source))
	} else {
		p.mark(dollars + tex + dollars)
	}
}

func (p *inlineWriter) within(node ast.Node, before, after string) {
	p.mark(before)
	p.children(node)
	p.mark(after)
}

var inDestination = strings.NewReplacer("(", "%28", ")", "%29", "`", "%60", "|", "%7C", `\`, "%5C", "<", "%3C", ">", "%3E")

func (p *inlineWriter) link(node ast.Node) {
	to := linkOf(node, p.source)
	if to.clickable {
		p.mark("[")
	}
	p.children(node)
	if !node.HasChildren() {
		p.words.WriteString(to.label)
	}
	if to.clickable {
		p.mark("](" + inDestination.Replace(to.url) + ")")
	} else if to.path != "" {
		p.words.WriteString(" (" + to.path + ")")
	}
}

// code writes a code span. It writes plain text instead where renderers disagree on the span's bounds: if the span
// holds a bar in a table's cell, or directly follows another span or a bare URL.
func (p *inlineWriter) code(span *ast.CodeSpan) {
	var parts strings.Builder
	for part := span.FirstChild(); part != nil; part = part.NextSibling() {
		parts.Write(part.(*ast.Text).Value(p.source))
	}
	code := strings.ReplaceAll(parts.String(), "\n", " ")
	p.mark("")
	const maxWordBytes = 2 << 10
	written := p.out.String()
	written = written[max(len(written)-maxWordBytes, 0):]
	word := written[strings.LastIndexAny(written, " \n")+1:]
	if p.inCell && strings.Contains(code, "|") ||
		strings.HasSuffix(word, "`") || strings.Contains(word, "://") || strings.Contains(word, "www.") {
		p.words.WriteString(code)
	} else {
		p.mark(codeSpan(code))
	}
}

var oneLine = strings.NewReplacer("\n", " ", "\t", " ")

// decoded resolves the escapes and the character references of markdown text.
func decoded(source []byte) string {
	var markup strings.Builder
	w := bufio.NewWriterSize(&markup, len(source)+1)
	goldhtml.DefaultWriter.Write(w, source)
	_ = w.Flush() // Writing to a Builder never fails.
	return oneLine.Replace(transcript.Printable(html.UnescapeString(markup.String())))
}
