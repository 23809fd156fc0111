package styled

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/gdamore/tcell/v2"

	"agent/internal/media"
	"agent/internal/transcript"
)

// Glimpse is how many bytes of a long text to keep for a preview. It is more
// than a few rows can show, and little enough to lay out at once.
const Glimpse = 2 << 10

// Gutter is the left margin, two columns wide, in which a row has its mark.
var Gutter = Spaces(2)

// Tip is a row of the help page: a key, and what that key does.
type Tip struct{ Key, Does string }

// Inline returns the start of text on one line, for a place that has one row.
func Inline(text string) string { return transcript.Line(Head(text, Glimpse)) }

// ExactLine returns all of text on one line, with every invisible character spelt out.
func ExactLine(text string) string { return strings.ReplaceAll(Reveal(text), "\n", "␊") }

// TitledRule returns a horizontal line with a title near its left end.
func TitledRule(title Line, width int) Line {
	row := Join(Rule(1), Spaces(1), title.Clip(width-3), Spaces(1))
	return Join(row, Rule(width-row.Width()))
}

// Heading returns a TitledRule whose title is bold.
func Heading(text string) *Block {
	return NewBlock(func(width int) []Line { return []Line{TitledRule(New(Inline(text), Bold), width)} })
}

// Marked returns plain text that wraps between words, with a mark in the gutter of its first row.
func Marked(mark string, markStyle tcell.Style, text string, style tcell.Style) []*Block {
	return Listing{First: New(mark, markStyle), Margin: Gutter, Style: style, Words: true}.Blocks(text)
}

// Paragraph is Marked without a mark or a style.
func Paragraph(text string) []*Block { return Marked("  ", Plain, text, Plain) }

// OneRow returns a block that clips row instead of wrapping it.
func OneRow(row Line) *Block {
	return NewBlock(func(width int) []Line { return []Line{row.Clip(width)} })
}

// BlankRow returns a block of one empty row.
func BlankRow() *Block { return OneRow(nil) }

// NoRows returns a block that takes no room.
func NoRows() *Block { return NewBlock(func(int) []Line { return nil }) }

// FileList shows each file's name, type and size, in columns where they fit.
func FileList(files []transcript.File, margin Line) *Block {
	var source strings.Builder
	for _, file := range files {
		source.WriteString(file.Name + "\n")
	}
	return NewBlock(func(width int) []Line {
		names, widest := make([]Line, len(files)), 0
		for i, file := range files {
			names[i] = New("▪ ", Dim).Add(ExactLine(file.Name), Bold)
			widest = max(widest, names[i].Width())
		}
		var rows []Line
		for i, file := range files {
			row := Join(names[i], Spaces(widest-names[i].Width()+2))
			row = row.Add(Inline(file.MediaType)+" · "+media.Size(file.Size), Dim)
			rows = append(rows, row.Wrap(width-margin.Width())...)
		}
		return Hang(margin, margin, rows)
	}).Of(source.String())
}

// Clock formats how long something has taken, as in "7s" or "2m 05s".
func Clock(d time.Duration) string {
	seconds := int(max(d, 0).Seconds())
	if seconds < 60 {
		return fmt.Sprintf("%ds", seconds)
	}
	return fmt.Sprintf("%dm %02ds", seconds/60, seconds%60)
}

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
