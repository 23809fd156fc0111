package render

import (
	"bytes"
	"strings"
	"time"

	"github.com/yuin/goldmark/ast"
)

// maxFenceBytes bounds the opening line of a block of code, which is repeated on each page that the block reaches.
const maxFenceBytes = 200

// wholeBlocks shortens a page of Markdown to its last empty line outside code, unless it is the last page or has no
// such line. fence is the line that opened the code in which the page starts, and after is the same for its end.
func wholeBlocks(page []byte, fence string, last bool) (whole []byte, after string) {
	offset, blocksEnd := 0, 0
	for line := range bytes.Lines(page) {
		offset += len(line)
		words := bytes.TrimSpace(line)
		isFence := len(line) <= maxFenceBytes && (bytes.HasPrefix(words, []byte("```")) || bytes.HasPrefix(words, []byte("~~~")))
		switch {
		case fence == "" && len(words) == 0:
			blocksEnd = offset
		case !isFence:
		case fence == "" && !bytes.Contains(bytes.TrimLeft(words, "`"), []byte("`")):
			fence = string(words) + "\n"
		case fence != "" && len(bytes.Trim(words, fence[:1])) == 0 && len(words) >= len(fence)-len(strings.TrimLeft(fence, fence[:1])):
			fence = ""
		}
	}
	if last || blocksEnd == 0 {
		return page, fence
	}
	return page[:blocksEnd], ""
}

// markdownFile is Markdown for a page of a file. A file's paragraphs are wrapped to suit an editor, so unlike
// a reply's, their lines are joined.
func markdownFile(source string) string {
	document, printable := parse(source)
	if document == nil {
		return Markdown(source)
	}
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // The function returns no error.
		if text, ok := node.(*ast.Text); ok && entering && text.SoftLineBreak() {
			text.SetSoftLineBreak(false)
			text.Parent().InsertAfter(text.Parent(), text, ast.NewString([]byte(" ")))
		}
		return ast.WalkContinue, nil
	})
	document.OwnerDocument().AddMeta(highlightUntil, time.Now().Add(highlightTime))
	var out strings.Builder
	if markdown().Renderer().Render(&out, printable, document) != nil {
		return Markdown(source)
	}
	return escapeControls(out.String())
}
