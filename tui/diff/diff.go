// Package diff draws unified diffs of any size, of one file or many, with line numbers.
package diff

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"agent/internal/view"
	"agent/tui/styled"
)

// Blocks shows a diff in the usual way, indented by the gutter.
func Blocks(diff string) []*styled.Block { return Listing{Margin: styled.Gutter}.Blocks(diff) }

// Listing is how a diff is shown.
type Listing struct {
	// Margin goes before each row.
	Margin styled.Line
	// Exact spells out invisible characters, for a diff that is being approved.
	Exact bool
}

// Blocks cuts a diff into blocks that are each small enough to lay out within a frame.
func (d Listing) Blocks(diff string) []*styled.Block {
	const blockSize = 4 << 10
	var blocks []*styled.Block
	var r, atStart reader
	digits, start, at := numberWidth(diff), 0, 0
	cut := func() {
		from, piece := atStart, diff[start:at]
		start, atStart = at, r
		if piece == "" {
			return
		}
		blocks = append(blocks, styled.NewBlock(func(width int) (rows []styled.Line) {
			r := from
			for line := range strings.Lines(piece) {
				for _, block := range d.line(r.next(line), digits) {
					rows = append(rows, block.Rows(width)...)
				}
			}
			return rows
		}).Of(shownText(from, piece)))
	}
	for line := range strings.Lines(diff) {
		if at-start+len(line) > blockSize {
			cut()
		}
		read := r.next(line)
		at += len(line)
		if len(line) > blockSize {
			blocks, start, atStart = append(blocks, d.line(read, digits)...), at, r
		}
	}
	cut()
	return blocks
}

// line shows one line, with its number right-aligned in digits columns.
func (d Listing) line(line parsedLine, digits int) []*styled.Block {
	blank := styled.Join(d.Margin, styled.Spaces(digits))
	listing := styled.Listing{Margin: d.Margin, Style: styled.Dim, Exact: d.Exact}
	switch line.kind {
	case hiddenLine:
		return nil
	case gapLine:
		return []*styled.Block{styled.OneRow(styled.Join(d.Margin, styled.Spaces(digits-1)).Add("⋮", styled.Dim))}
	case fileLine:
		listing.Style = styled.Bold.Underline(true)
		if !line.first {
			return append([]*styled.Block{styled.BlankRow()}, listing.Blocks(line.text)...)
		}
	case codeLine:
		listing.First, listing.Style = line.margin(d.Margin, digits), line.style()
		listing.Margin = blank.Add(" ↪", styled.Dim)
		if len(line.text) == 1 {
			return []*styled.Block{styled.OneRow(listing.First)}
		}
		line.text = line.text[1:]
	case remarkLine:
	}
	return listing.Blocks(line.text)
}

// margin returns a line's number and its sign. The sign shows what changed where there is no colour.
func (l parsedLine) margin(before styled.Line, digits int) styled.Line {
	return styled.Join(before).Add(fmt.Sprintf("%*d ", digits, l.number), styled.Dim).Add(l.text[:1], l.style().Bold(true))
}

func numberWidth(diff string) int {
	var r reader
	highest := 0
	for line := range strings.Lines(diff) {
		highest = max(highest, r.next(line).number)
	}
	return len(strconv.Itoa(highest))
}

// Text returns the text that Blocks shows of a diff, for a search.
func Text(diff string) string { return shownText(reader{}, diff) }

func shownText(r reader, piece string) string {
	var text strings.Builder
	for line := range strings.Lines(piece) {
		text.WriteString(r.next(line).text)
	}
	return text.String()
}

// Summary counts the lines that the hunks of one file add and remove, as in "+3 -1".
func Summary(hunks string) styled.Line {
	added, removed := view.Changes(hunks)
	return styled.New(fmt.Sprintf("+%d", added), styled.Green).Add(fmt.Sprintf(" -%d", removed), styled.Red)
}

// Preview shows about limit of the lines that change, without their context, and counts the rest.
func (d Listing) Preview(hunks string, limit int) *styled.Block {
	return styled.NewBlock(func(width int) []styled.Line {
		var rows []styled.Line
		var r reader
		added, removed := view.Changes(hunks)
		digits := numberWidth(hunks)
		for text := range strings.Lines(hunks) {
			line := r.next(text)
			if line.kind != codeLine || text[0] == ' ' {
				continue
			}
			if left := added + removed - len(rows); len(rows) == limit && left > 1 {
				rows = append(rows, styled.New("… "+english.Plural(left, "more line", "more lines"), styled.Dim.Italic(true)))
				break
			}
			margin := line.margin(nil, digits)
			code := styled.New(styled.Head(text[1:], styled.Glimpse), line.style()).Clip(width - d.Margin.Width() - margin.Width())
			rows = append(rows, styled.Join(margin, code))
		}
		return styled.Hang(d.Margin, d.Margin, rows)
	})
}
