// Package mdext adapts goldmark to the markdown that models write. The terminal, the
// page and the exports all parse with it, so they agree on what a reply says.
//
// Models often leave paths, globs and arithmetic outside backticks, where CommonMark
// would take some of their characters for markup: pkg/__init__.py would be shown as
// pkg/init.py. Here a mark that could belong to such a word stays text. The price is
// that rare emphasis, as in un*believ*able or ~this~, shows its marks.
package mdext

import (
	"regexp"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Extension replaces goldmark's parsing of emphasis, strikethrough and <br>, and adds LaTeX formulas. The resulting
// tree may hold LineBreak, Math and MathBlock nodes, and raw ast.String nodes for backslashes that are kept.
var Extension goldmark.Extender = extender{}

type extender struct{}

func (extender) Extend(m goldmark.Markdown) {
	// After code spans and links, and before goldmark's raw HTML, emphasis and strikethrough.
	const priority = 350
	const beforeLinks = 150
	m.Parser().AddOptions(parser.WithBlockParsers(MathBlockParser()), parser.WithInlineParsers(
		util.Prioritized(mathParser{}, beforeLinks),
		util.Prioritized(subscriptParser{}, beforeLinks),
		util.Prioritized(delimiterParser{}, priority),
		util.Prioritized(backslashParser{}, priority),
		util.Prioritized(lineBreakParser{}, priority),
	))
}

// KindLineBreak is the kind of a LineBreak.
var KindLineBreak = ast.NewNodeKind("LineBreak")

// LineBreak is a <br>, the only way to end a line in a table's cell.
type LineBreak struct{ ast.BaseInline }

// Kind implements ast.Node.
func (*LineBreak) Kind() ast.NodeKind { return KindLineBreak }

// Dump implements ast.Node.
func (n *LineBreak) Dump(source []byte, level int) { ast.DumpHelper(n, source, level, nil, nil) }

var lineBreakTag = lazyRegexp(`^(?i)</?br ?/?>`)

type lineBreakParser struct{}

func (lineBreakParser) Trigger() []byte { return []byte{'<'} }

func (lineBreakParser) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, _ := block.PeekLine()
	tag := lineBreakTag().Find(line[:min(len(line), len("</br />"))])
	if tag == nil {
		return nil
	}
	block.Advance(len(tag))
	return &LineBreak{}
}

// lazyRegexp compiles a regular expression at its first use, and not at start-up.
func lazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// at returns text[i], or a space outside text.
func at(text []byte, i int) byte {
	if i < 0 || i >= len(text) {
		return ' '
	}
	return text[i]
}

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }
