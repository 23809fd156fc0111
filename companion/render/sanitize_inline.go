package render

import (
	"bufio"
	"html"
	"strings"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	goldhtml "github.com/yuin/goldmark/renderer/html"

	"agent/internal/mdext"
	"agent/internal/transcript"
)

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
