package render

import (
	"bytes"
	"html"

	"github.com/yuin/goldmark/ast"

	"agent/internal/mdext"
)

// Diagrams and formulas are written as their source, which is all that an export shows. The attribute data-draw
// tells the page to draw one: it is "diagram", "display" for a formula on a line of its own, or "inline". A formula's
// TeX is in data-tex.

// maxDrawingBytes is the longest source that is drawn.
const maxDrawingBytes = 32 << 10

func mathMarkup(node ast.Node, _ []byte) (before, after string) {
	formula := node.(*mdext.Math)
	kind := "inline"
	if formula.Display {
		kind = "display"
	}
	return `<span` + formulaAttributes(kind, formula.TeX) + `>` + html.EscapeString(formula.Source), "</span>"
}

func mathBlockMarkup(node ast.Node, source []byte) (before, after string) {
	attributes := formulaAttributes("display", node.(*mdext.MathBlock).TeX(source))
	return `<pre tabindex="0"` + attributes + `><code>` + html.EscapeString(string(node.Lines().Value(source))), codeClosing
}

func formulaAttributes(kind, tex string) string {
	if tex == "" || len(tex) > maxDrawingBytes {
		return ""
	}
	return ` data-draw="` + kind + `" data-tex="` + html.EscapeString(tex) + `"`
}

// drawingAttributes returns the attributes of a block of code that can be drawn, and "" for any other. A block whose
// closing fence has not arrived yet is not drawn.
func drawingAttributes(block ast.Node, source []byte) string {
	language, lines := languageOf(block, source), block.Lines()
	if !mayBeDrawn(language) || lines.Len() == 0 {
		return ""
	}
	code := string(lines.Value(source))
	following := bytes.TrimLeft(source[lines.At(lines.Len()-1).Stop:], "> \t")
	switch {
	case len(code) > maxDrawingBytes, !bytes.HasPrefix(following, []byte("```")) && !bytes.HasPrefix(following, []byte("~~~")):
		return ""
	case language == "mermaid":
		return ` data-draw="diagram"`
	}
	return formulaAttributes("display", mdext.FormulaIn(language, code))
}

func mayBeDrawn(language string) bool { return language == "mermaid" || mdext.IsTeX(language) }
