package render

import (
	"html"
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

	"agent/internal/mdext"
	"agent/internal/transcript"
)

// markdown has no parser for raw HTML, which therefore stays text, but for <br>.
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
		goldhtml.WithHardWraps(), // A model that ends a line means it.
		renderer.WithNodeRenderers(util.Prioritized(ownNodes{}, 0)),
	))
})

func blockParsers() []util.PrioritizedValue {
	return without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())
}

func without(parsers []util.PrioritizedValue, unwanted any) (kept []util.PrioritizedValue) {
	for _, p := range parsers {
		if p.Value != unwanted {
			kept = append(kept, p)
		}
	}
	return kept
}

// Markdown returns HTML that is safe to put in a page, and that fetches nothing.
// A long source is parsed in parts, and one that would take too long is shown as plain text.
func Markdown(source string) string {
	deadline := time.Now().Add(highlightTime)
	if len(source) <= longestMarkdown {
		return atOnce(source, deadline)
	}
	settled, tail := new(Reply).extend(source, deadline)
	return joined(settled + tail)
}

// atOnce parses source whole, and colours its code until deadline.
func atOnce(source string, deadline time.Time) string {
	if document, printable := parse(source); document != nil {
		document.OwnerDocument().AddMeta(highlightUntil, deadline)
		var out strings.Builder
		if markdown().Renderer().Render(&out, printable, document) == nil {
			return spellControls(out.String())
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
	if linkBytes(document) > mostLinkBytes {
		return nil, nil
	}
	return document, printable
}

// spellControls catches the controls that were written as character references.
func spellControls(markup string) string {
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

// ownNodes renders the nodes whose usual HTML is unsafe, or closed to a keyboard
// or a screen reader.
type ownNodes struct{}

func (ownNodes) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	for kind, markup := range map[ast.NodeKind]func(ast.Node, []byte) (before, after string){
		ast.KindLink:            linkMarkup,
		ast.KindImage:           linkMarkup,
		ast.KindAutoLink:        linkMarkup,
		ast.KindCodeBlock:       codeMarkup,
		ast.KindFencedCodeBlock: codeMarkup,
		extast.KindTaskCheckBox: checkBoxMarkup,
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
	if !to.followed {
		return `<span title="` + escape(to.url) + `">` + label, "</span>"
	}
	return `<a href="` + html.EscapeString(to.url) + `" target="_blank" rel="noopener noreferrer">` + label, "</a>"
}

func checkBoxMarkup(node ast.Node, _ []byte) (before, after string) { //nolint:unparam // RegisterFuncs sets the signature
	if node.(*extast.TaskCheckBox).IsChecked {
		return `<input type="checkbox" disabled checked aria-label="Done">`, " "
	}
	return `<input type="checkbox" disabled aria-label="Not done">`, " "
}
