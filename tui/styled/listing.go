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
	// Margin goes before each row. In its place, if they are set, First goes
	// before the very first and Wrapped before those that continue a line.
	Margin, First, Wrapped Line
	Style                  tcell.Style
	// Words breaks lines between words.
	Words bool
	// Exact is for text that is being approved: nothing in it stays invisible.
	Exact bool
}

// Blocks cuts text into blocks, between lines unless one is longer than a block.
func (l Listing) Blocks(text string) []*Block {
	var blocks []*Block
	for at := 0; at < len(text); {
		piece := Head(text[at:], blockSize)
		lastFeed := strings.LastIndexByte(piece, '\n')
		if lastFeed >= 0 && at+len(piece) < len(text) {
			piece = piece[:lastFeed+1]
		}
		first, begun := at == 0, at > 0 && text[at-1] != '\n'
		blocks = append(blocks, NewBlock(func(width int) []Line { return l.layOut(piece, first, begun, width) }).Of(piece))
		at += len(piece)
	}
	return blocks
}

// layOut makes rows of a piece. begun says that it starts within a line.
func (l Listing) layOut(piece string, first, begun bool, width int) []Line {
	wrapped := l.Wrapped
	if wrapped == nil {
		wrapped = l.Margin
	}
	width -= l.Margin.Width()
	var rows []Line
	for line := range strings.Lines(piece) {
		margin := l.Margin
		if begun {
			margin = wrapped
		} else if first && l.First != nil {
			margin = l.First
		}
		if l.Exact {
			line = Reveal(line)
		}
		rows = append(rows, Hang(margin, wrapped, New(line, l.Style).rows(width, l.Words))...)
		first, begun = false, false
	}
	return rows
}

// Reveal is transcript.Exact that also spells out the characters which take no room.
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
