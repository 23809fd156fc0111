package render

import (
	"html"
	"strings"
	"time"

	"github.com/yuin/goldmark/ast"

	"agent/internal/highlight"
)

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
	return codeOpening + code, codeClosing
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
