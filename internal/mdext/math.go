package mdext

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// The kinds of a Math and of a MathBlock.
var (
	KindMath      = ast.NewNodeKind("Math")
	KindMathBlock = ast.NewNodeKind("MathBlock")
)

// Math is a LaTeX formula inside a paragraph.
type Math struct {
	ast.BaseInline
	// Source is the formula as it was written, and TeX is Source without its delimiters.
	Source, TeX string
	// Display says that the formula is set on a line of its own.
	Display bool
}

// Kind implements ast.Node.
func (*Math) Kind() ast.NodeKind { return KindMath }

// Dump implements ast.Node.
func (n *Math) Dump(source []byte, level int) { ast.DumpHelper(n, source, level, nil, nil) }

// MathBlock is a formula of several lines. Its Lines include the delimiters. It is a block because its lines may
// look like list items or a heading's underline.
type MathBlock struct {
	ast.BaseBlock
	delimiters delimiters
	closed     bool
}

// Kind implements ast.Node.
func (*MathBlock) Kind() ast.NodeKind { return KindMathBlock }

// IsRaw implements ast.Node.
func (*MathBlock) IsRaw() bool { return true }

// Dump implements ast.Node.
func (n *MathBlock) Dump(source []byte, level int) { ast.DumpHelper(n, source, level, nil, nil) }

// TeX returns the formula without its delimiters, or "" if it was never closed.
func (n *MathBlock) TeX(source []byte) string {
	if !n.closed {
		return ""
	}
	// Punctuation after the closing delimiter stays with the formula.
	before, after, _ := strings.Cut(strings.TrimSpace(string(n.Lines().Value(source)))[len(n.delimiters.opening):], n.delimiters.closing)
	return strings.TrimSpace(before + after)
}

// delimiters are the marks around a formula.
type delimiters struct {
	opening, closing string
	display          bool
}

// delimitersAt returns the delimiters of the formula that text may start with.
func delimitersAt(text []byte) (delimiters, bool) {
	for _, d := range [...]delimiters{{"$$", "$$", true}, {`\[`, `\]`, true}, {`\(`, `\)`, false}, {"$", "$", false}} {
		if bytes.HasPrefix(text, []byte(d.opening)) {
			return d, true
		}
	}
	return delimiters{}, false
}

// next returns the offset of the first opening or closing delimiter in line that is not escaped, or -1.
func (d delimiters) next(line []byte) int {
	for i := 0; i < len(line); i++ {
		if bytes.HasPrefix(line[i:], []byte(d.closing)) || bytes.HasPrefix(line[i:], []byte(d.opening)) {
			return i
		}
		if line[i] == '\\' {
			i++
		}
	}
	return -1
}

type mathParser struct{}

func (mathParser) Trigger() []byte { return []byte{'$', '\\'} }

// Parse looks no further than the next delimiter, so that a text full of delimiters takes linear time.
func (mathParser) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, segment := block.PeekLine()
	d, found := delimitersAt(line)
	if !found {
		return nil
	}
	before := at(block.Source(), segment.Start-1)
	block.Advance(len(d.opening))
	var tex []byte
	for {
		line, _ = block.PeekLine()
		end := d.next(line)
		if end >= 0 {
			tex = append(tex, line[:end]...)
			after, closes := bytes.CutPrefix(line[end:], []byte(d.closing))
			if !closes || !d.encloseFormula(before, string(tex), after) {
				return nil
			}
			block.Advance(end + len(d.closing))
			return &Math{Source: d.opening + string(tex) + d.closing, TeX: strings.TrimSpace(string(tex)), Display: d.display}
		}
		if line == nil || d.opening == "$" {
			return nil
		}
		tex = append(tex, line...)
		block.AdvanceLine()
	}
}

// MathBlockParser finds each MathBlock. Extension includes it. It is exported for parsers that look only for blocks.
func MathBlockParser() util.PrioritizedValue {
	const afterFencedCode = 750
	return util.Prioritized(mathBlockParser{}, afterFencedCode)
}

type mathBlockParser struct{}

func (mathBlockParser) Trigger() []byte             { return []byte{'$', '\\'} }
func (mathBlockParser) CanInterruptParagraph() bool { return true }
func (mathBlockParser) CanAcceptIndentedLine() bool { return false }

func (mathBlockParser) Open(_ ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, segment := reader.PeekLine()
	line = bytes.TrimSpace(line)
	d, _ := delimitersAt(line)
	rest := line[len(d.opening):]
	if !d.display || d.next(rest) >= 0 || len(rest) > 0 && !bytes.ContainsAny(rest, texMarks) ||
		hasOpenFormula(pc.LastOpenedBlock().Node, reader.Source()) {
		return nil, parser.NoChildren
	}
	node := &MathBlock{delimiters: d}
	node.Lines().Append(segment)
	reader.AdvanceToEOL()
	return node, parser.NoChildren
}

// hasOpenFormula reports whether block is a paragraph whose last lines begin a formula with $$ and do not end it.
func hasOpenFormula(block ast.Node, source []byte) bool {
	const linesExamined = 20
	if block == nil || block.Kind() != ast.KindParagraph {
		return false
	}
	for i := block.Lines().Len() - 1; i >= max(block.Lines().Len()-linesExamined, 0); i-- {
		line := block.Lines().At(i)
		if words := bytes.TrimSpace(line.Value(source)); bytes.Contains(words, []byte("$$")) {
			return bytes.Count(words, []byte("$$"))%2 == 1 && len(words) > len("$$")
		}
	}
	return false
}

// Continue ends the block at a blank line too. LaTeX allows none in a formula, and a stray $$ must not swallow the
// rest of the text.
func (mathBlockParser) Continue(node ast.Node, reader text.Reader, _ parser.Context) parser.State {
	block := node.(*MathBlock)
	line, segment := reader.PeekLine()
	if block.closed || util.IsBlank(line) {
		return parser.Close
	}
	block.closed = bytes.HasSuffix(bytes.TrimRight(line, " \t\r\n.,;"), []byte(block.delimiters.closing))
	block.Lines().Append(segment)
	reader.AdvanceToEOL()
	return parser.Continue | parser.NoChildren
}

func (mathBlockParser) Close(ast.Node, text.Reader, parser.Context) {}
