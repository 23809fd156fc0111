package tui

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"agent/tui/styled"
)

// diffBlocks shows a unified diff of any size, of one file or many, with line numbers.
func diffBlocks(diff string) []*styled.Block { return diffListing{margin: gutter}.blocks(diff) }

// diffListing is how a diff is shown.
type diffListing struct {
	margin styled.Line
	// exact is for a diff that is being approved: nothing in it stays invisible.
	exact bool
}

func (d diffListing) blocks(diff string) []*styled.Block {
	const blockSize = 4 << 10
	var blocks []*styled.Block
	var reader, atStart diffReader
	digits, start, at := numberWidth(diff), 0, 0
	cut := func() {
		from, piece := atStart, diff[start:at]
		if start, atStart = at, reader; piece == "" {
			return
		}
		blocks = append(blocks, styled.NewBlock(func(width int) (rows []styled.Line) {
			reader := from
			for line := range strings.Lines(piece) {
				for _, block := range d.line(reader.next(line), digits) {
					rows = append(rows, block.Rows(width)...)
				}
			}
			return rows
		}).Of(diffText(from, piece)))
	}
	for line := range strings.Lines(diff) {
		if at-start+len(line) > blockSize {
			cut()
		}
		read := reader.next(line)
		if at += len(line); len(line) > blockSize {
			blocks, start, atStart = append(blocks, d.line(read, digits)...), at, reader
		}
	}
	cut()
	return blocks
}

func (d diffListing) line(line diffLine, digits int) []*styled.Block {
	blank := styled.Join(d.margin, styled.Spaces(digits))
	listing := styled.Listing{Margin: d.margin, Style: styled.Dim, Exact: d.exact}
	switch line.kind {
	case unseenLine:
		return nil
	case gapLine:
		return []*styled.Block{oneRow(styled.Join(d.margin, styled.Spaces(digits-1)).Add("⋮", styled.Dim))}
	case fileLine:
		listing.Style = styled.Bold.Underline(true)
		if !line.first {
			return append([]*styled.Block{blankRow()}, listing.Blocks(line.text)...)
		}
	case codeLine:
		listing.First, listing.Style = line.margin(d.margin, digits), line.style()
		listing.Margin = blank.Add(" ↪", styled.Dim)
		if len(line.text) == 1 {
			return []*styled.Block{oneRow(listing.First)}
		}
		line.text = line.text[1:]
	case remarkLine:
	}
	return listing.Blocks(line.text)
}

// margin is a line's number and its sign, which tells it apart without colour.
func (l diffLine) margin(before styled.Line, digits int) styled.Line {
	return styled.Join(before).Add(fmt.Sprintf("%*d ", digits, l.number), styled.Dim).Add(l.text[:1], l.style().Bold(true))
}

func numberWidth(diff string) int {
	var reader diffReader
	highest := 0
	for line := range strings.Lines(diff) {
		highest = max(highest, reader.next(line).number)
	}
	return len(strconv.Itoa(highest))
}

// diffText is what is shown of a piece of a diff, for a search.
func diffText(reader diffReader, piece string) string {
	var text strings.Builder
	for line := range strings.Lines(piece) {
		text.WriteString(reader.next(line).text)
	}
	return text.String()
}

func changes(hunks string) (added, removed int) {
	return strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-")
}

func diffSummary(hunks string) styled.Line {
	added, removed := changes(hunks)
	return styled.New(fmt.Sprintf("+%d", added), styled.Green).Add(fmt.Sprintf(" -%d", removed), styled.Red)
}

// shortDiff shows the first lines that change, without their context.
func shortDiff(hunks string) *styled.Block {
	return styled.NewBlock(func(width int) []styled.Line {
		var rows []styled.Line
		var reader diffReader
		added, removed := changes(hunks)
		digits := numberWidth(hunks)
		for text := range strings.Lines(hunks) {
			line := reader.next(text)
			if line.kind != codeLine || text[0] == ' ' {
				continue
			}
			if left := added + removed - len(rows); len(rows) == diffLines && left > 1 {
				rows = append(rows, styled.New("… "+english.Plural(left, "more line", "more lines"), styled.Dim.Italic(true)))
				break
			}
			margin := line.margin(nil, digits)
			code := styled.New(styled.Head(text[1:], glimpse), line.style()).Clip(width - cardMargin.Width() - margin.Width())
			rows = append(rows, styled.Join(margin, code))
		}
		return styled.Hang(cardMargin, cardMargin, rows)
	})
}
