package render

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"agent/internal/transcript"
)

// Some Markdown takes time or space that is quadratic in its length. These limits bound that cost.
const (
	// maxMarkdownBytes is the most that is parsed at once. A longer text is parsed in parts, up to maxTotalBytes.
	maxMarkdownBytes = 64 << 10
	maxTotalBytes    = 1 << 20
	// maxMarkers bounds how deeply quotes and lists nest on one line.
	maxMarkers = 32
	// maxCells bounds the cells of tables, including the empty ones with which short rows are padded.
	maxCells = 64 << 10
	// maxLinkBytes bounds the size of all links. A reference's definition counts each time that it is used.
	maxLinkBytes = 1 << 20
	// maxInlineWork bounds the sum, over paragraphs, of their length multiplied by their number of inline markers.
	maxInlineWork = 256 << 20
)

// tooDeep reports whether source nests so deeply that even finding its blocks would be too costly.
func tooDeep(source string) bool {
	for line := range strings.Lines(source) {
		words := strings.TrimLeft(line, ">-+*.)0123456789 \t")
		margin := line[:len(line)-len(words)]
		markers := strings.Count(margin, ">")
		for _, marker := range []string{"-", "+", "*", ".", ")"} {
			markers += strings.Count(margin, marker+" ") + strings.Count(margin, marker+"\t")
		}
		if markers > maxMarkers {
			return true
		}
	}
	return false
}

// tooCostly reports whether source should not be parsed.
func tooCostly(source string) bool {
	return len(source) > maxMarkdownBytes || tooDeep(source) || tooDense(source) && tooDense(withoutCode(source))
}

// withoutCode removes the lines of top-level fenced code, in which markers are not parsed and so cost nothing.
func withoutCode(source string) string {
	printable := []byte(transcript.Printable(source))
	var rest strings.Builder
	from := 0
	for block := blockParser().Parse(text.NewReader(printable)).FirstChild(); block != nil; block = block.NextSibling() {
		if lines := block.Lines(); block.Kind() == ast.KindFencedCodeBlock && lines.Len() > 0 {
			rest.Write(printable[from:lines.At(0).Start])
			from = lines.At(lines.Len() - 1).Stop
		}
	}
	return rest.String() + string(printable[from:])
}

// tooDense reports whether source has too many table cells or inline marks.
func tooDense(source string) bool {
	var cells, columns, work, length, marks int64
	for line := range strings.Lines(source) {
		if strings.Trim(line, " \t\r\n") == "" {
			work += length * marks
			columns, length, marks = 0, 0, 0
		} else if isRule(line) {
			columns = max(columns, int64(strings.Count(line, "|"))+1)
		}
		cells += columns
		length += int64(len(line))
		for _, mark := range []string{"[", "*", "_", "~", "`"} {
			marks += int64(strings.Count(line, mark))
		}
	}
	return cells > maxCells || work+length*marks > maxInlineWork
}

// isRule reports whether line could be the delimiter row below a table's header.
func isRule(line string) bool { return strings.Trim(line, "|:-> \t\r\n") == "" }

func linkBytes(document ast.Node) (n int) {
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if link, ok := node.(*ast.Link); ok && entering {
			n += len(link.Destination) + len(link.Title)
		} else if image, ok := node.(*ast.Image); ok && entering {
			n += len(image.Destination)
		}
		return ast.WalkContinue, nil
	})
	return n
}
