package render

import (
	"html"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"agent/internal/highlight"
	"agent/internal/mdext"
	"agent/internal/transcript"
)

// markdown has no parser for raw HTML, so every tag except <br> is shown as text.
var markdown = sync.OnceValue(func() goldmark.Markdown {
	return goldmark.New(goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(blockParsers()...),
		parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)), goldmark.WithExtensions(
		// The content security policy forbids the style attributes that are the default.
		extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
		extension.Strikethrough, extension.Linkify, extension.TaskList, mdext.Extension,
	), goldmark.WithRendererOptions(
		goldhtml.WithHardWraps(), // A model that writes a line break wants it shown.
		renderer.WithNodeRenderers(util.Prioritized(customRenderer{}, 0)),
	))
})

func blockParsers() []util.PrioritizedValue {
	return without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())
}

func without(parsers []util.PrioritizedValue, unwanted any) []util.PrioritizedValue {
	return slices.DeleteFunc(parsers, func(p util.PrioritizedValue) bool { return p.Value == unwanted })
}

// Markdown returns HTML that is safe to put in a page, and that fetches nothing.
// A long source is parsed in parts, and one that would take too long is shown as plain text.
func Markdown(source string) string {
	deadline := time.Now().Add(highlightTime)
	if len(source) <= maxMarkdownBytes {
		return renderWhole(source, deadline)
	}
	settled, tail := new(Reply).extend(source, deadline)
	return joinParts(settled + tail)
}

// renderWhole renders source in one piece, and highlights its code until deadline.
func renderWhole(source string, deadline time.Time) string {
	if document, printable := parse(source); document != nil {
		document.OwnerDocument().AddMeta(highlightUntil, deadline)
		var out strings.Builder
		if markdown().Renderer().Render(&out, printable, document) == nil {
			return escapeControls(out.String())
		}
	}
	return `<div class="plain">` + escape(source) + "</div>"
}

// parse returns a tree and the text that it refers to, or nil if source is too costly.
func parse(source string) (ast.Node, []byte) {
	if tooCostly(source) {
		return nil, nil
	}
	printable := []byte(transcript.Printable(source))
	document := markdown().Parser().Parse(text.NewReader(printable))
	if linkBytes(document) > maxLinkBytes {
		return nil, nil
	}
	return document, printable
}

// escapeControls makes visible the control characters that the source wrote as character references.
func escapeControls(markup string) string {
	var out strings.Builder
	for _, r := range markup {
		if unicode.IsPrint(r) || r == '\n' {
			out.WriteRune(r)
		} else {
			out.WriteString(escape(string(r)))
		}
	}
	return out.String()
}

// customRenderer renders the nodes whose default HTML is unsafe, or not accessible by keyboard or screen reader.
type customRenderer struct{}

func (customRenderer) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	for kind, markup := range map[ast.NodeKind]func(ast.Node, []byte) (before, after string){
		ast.KindLink:            linkMarkup,
		ast.KindImage:           imageMarkup,
		ast.KindAutoLink:        linkMarkup,
		ast.KindCodeBlock:       codeMarkup,
		ast.KindFencedCodeBlock: codeMarkup,
		extast.KindTaskCheckBox: checkBoxMarkup,
		mdext.KindMath:          mathMarkup,
		mdext.KindMathBlock:     mathBlockMarkup,
		mdext.KindLineBreak:     func(ast.Node, []byte) (string, string) { return "<br>", "" },
		extast.KindTable:        func(ast.Node, []byte) (string, string) { return `<table tabindex="0">`, "</table>\n" },
	} {
		r.Register(kind, func(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
			if !entering && !node.HasChildren() {
				return ast.WalkContinue, nil
			}
			before, after := markup(node, source)
			switch {
			case !node.HasChildren():
				before += after
			case !entering:
				before = after
			}
			_, err := w.WriteString(before)
			return ast.WalkContinue, err
		})
	}
}

func linkMarkup(node ast.Node, source []byte) (before, after string) {
	to := linkOf(node, source)
	label := ""
	if !node.HasChildren() {
		label = escape(to.label)
	}
	if to.path != "" {
		return "", " (<code>" + escape(to.path) + "</code>)"
	}
	if !to.clickable {
		return `<span title="` + escape(to.url) + `">` + label, "</span>"
	}
	return `<a href="` + html.EscapeString(to.url) + `" target="_blank" rel="noopener noreferrer">` + label, "</a>"
}

// imageMarkup shows an image as a link. If the image names a local file, data-image has the file's path, so that the
// page can offer to show it.
func imageMarkup(node ast.Node, source []byte) (before, after string) {
	before, after = linkMarkup(node, source)
	if path := imagePath(node.(*ast.Image)); path != "" {
		return `<span data-image="` + escape(path) + `">` + before, after + "</span>"
	}
	return before, after
}

func checkBoxMarkup(node ast.Node, _ []byte) (before, after string) { //nolint:unparam // RegisterFuncs sets the signature
	if node.(*extast.TaskCheckBox).IsChecked {
		return `<input type="checkbox" disabled checked aria-label="Done">`, " "
	}
	return `<input type="checkbox" disabled aria-label="Not done">`, " "
}

const (
	codeOpening = `<pre tabindex="0"><code>`
	codeClosing = "</code></pre>\n"

	maxLanguageBytes = 32
	// highlightTime limits the highlighting of all the code in one text. Code that is left after that stays plain.
	highlightTime = time.Second
	// highlightUntil is the key of that deadline in a document's metadata.
	highlightUntil = "highlight until"
)

func codeMarkup(node ast.Node, source []byte) (before, after string) {
	deadline, _ := node.OwnerDocument().Meta()[highlightUntil].(time.Time)
	code := highlighted(string(node.Lines().Value(source)), languageOf(node, source), deadline)
	return `<pre tabindex="0"` + drawingAttributes(node, source) + `><code>` + code, codeClosing
}

// languageOf returns the word after a code fence, if it looks like the name of a language.
func languageOf(node ast.Node, source []byte) string {
	fenced, ok := node.(*ast.FencedCodeBlock)
	if !ok {
		return ""
	}
	name := strings.ToLower(string(fenced.Language(source)))
	if len(name) > maxLanguageBytes || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789+#._-") != "" {
		return ""
	}
	return name
}

func highlighted(code, language string, deadline time.Time) string {
	if time.Now().After(deadline) {
		return html.EscapeString(code)
	}
	var out strings.Builder
	for piece, class := range highlight.Pieces(code, language) {
		code = code[len(piece):]
		if class != "" {
			out.WriteString(`<span class="hl-` + string(class) + `">` + html.EscapeString(piece) + "</span>")
		} else {
			out.WriteString(html.EscapeString(piece))
		}
		if time.Now().After(deadline) {
			break
		}
	}
	return out.String() + html.EscapeString(code)
}
