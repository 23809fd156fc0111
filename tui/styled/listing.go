package styled

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
)

// blockSize is the most bytes that a block of a Listing holds.
const blockSize = 4 << 10

// Listing shows plain text of any size, line for line.
type Listing struct {
	// Margin goes before each row. First, if set, replaces it on the very first
	// row. Wrapped, if set, replaces it on each row that continues a wrapped line.
	Margin, First, Wrapped Line
	Style                  tcell.Style
	// Words breaks lines between words.
	Words bool
	// Exact spells out invisible characters, for text that is being approved.
	Exact bool
}

// Blocks cuts text into blocks, between lines unless a line is longer than a block.
func (l Listing) Blocks(text string) []*Block {
	var blocks []*Block
	for at := 0; at < len(text); {
		piece := Head(text[at:], blockSize)
		lastFeed := strings.LastIndexByte(piece, '\n')
		if lastFeed >= 0 && at+len(piece) < len(text) {
			piece = piece[:lastFeed+1]
		}
		first, midLine := at == 0, at > 0 && text[at-1] != '\n'
		blocks = append(blocks, NewBlock(func(width int) []Line { return l.layOut(piece, first, midLine, width) }).Of(piece))
		at += len(piece)
	}
	return blocks
}

// layOut makes rows of a piece. midLine says that the piece starts in the middle of a line.
func (l Listing) layOut(piece string, first, midLine bool, width int) []Line {
	wrapped := l.Wrapped
	if wrapped == nil {
		wrapped = l.Margin
	}
	width -= l.Margin.Width()
	var rows []Line
	for line := range strings.Lines(piece) {
		margin := l.Margin
		if midLine {
			margin = wrapped
		} else if first && l.First != nil {
			margin = l.First
		}
		if l.Exact {
			line = Reveal(line)
		}
		rows = append(rows, Hang(margin, wrapped, New(line, l.Style).rows(width, l.Words))...)
		first, midLine = false, false
	}
	return rows
}

// Reveal spells out control characters, as transcript.Exact does, and also those that have no width.
func Reveal(text string) string {
	var out strings.Builder
	for _, r := range transcript.Exact(text) {
		if r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
			fmt.Fprintf(&out, "<U+%04X>", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
