package render

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"agent/internal/transcript"
)

// Some markdown takes time or space quadratic in its length. These bound it.
const (
	// longestMarkdown is the most that is parsed at once, and mostInParts in all.
	longestMarkdown = 64 << 10
	mostInParts     = 1 << 20
	// mostMarkers bounds how deep quotes and lists nest on one line.
	mostMarkers = 32
	// mostCells counts the empty cells with which a table's short rows are padded.
	mostCells = 64 << 10
	// mostLinkBytes counts a reference's definition each time that it is used.
	mostLinkBytes = 1 << 20
	// mostInlineWork bounds the sum, over runs of lines, of length times marks.
	mostInlineWork = 256 << 20
)

// tooDeep reports whether the mere blocks of source are too costly to find.
func tooDeep(source string) bool {
	for line := range strings.Lines(source) {
		words := strings.TrimLeft(line, ">-+*.)0123456789 \t")
		margin := line[:len(line)-len(words)]
		markers := strings.Count(margin, ">")
		for _, marker := range []string{"-", "+", "*", ".", ")"} {
			markers += strings.Count(margin, marker+" ") + strings.Count(margin, marker+"\t")
		}
		if markers > mostMarkers {
			return true
		}
	}
	return false
}

// tooCostly reports whether source should not be parsed.
func tooCostly(source string) bool {
	return len(source) > longestMarkdown || tooDeep(source) || tooDense(source) && tooDense(withoutCode(source))
}

// withoutCode leaves out the lines of top-level fenced code, whose marks cost nothing.
func withoutCode(source string) string {
	printable := []byte(transcript.Printable(source))
	var rest strings.Builder
	from := 0
	for block := outline().Parse(text.NewReader(printable)).FirstChild(); block != nil; block = block.NextSibling() {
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
	return cells > mostCells || work+length*marks > mostInlineWork
}

// isRule reports whether line could be the one below a table's header.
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
