// Package diff draws unified diffs of any size, of one file or many, with line numbers.
package diff

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/gdamore/tcell/v2"

	"agent/internal/view"
	"agent/tui/styled"
)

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

type lineKind int

const (
	remarkLine lineKind = iota // anything that is not understood, shown as it is
	hiddenLine                 // a header that is not shown
	fileLine                   // the name of a file
	gapLine                    // the header of a hunk that follows another
	codeLine
)

// parsedLine is a line of a unified diff.
type parsedLine struct {
	kind lineKind
	// text is a file's name, or a line of code with its sign.
	text string
	// number is the line's number in the new file or, if it was removed, in the old file.
	number int
	first  bool // this is a file's name, and nothing is shown before it
}

func (l parsedLine) style() tcell.Style {
	switch l.text[0] {
	case '+':
		return styled.Green
	case '-':
		return styled.Red
	default:
		return styled.Plain
	}
}

// reader parses a diff line by line. It counts the lines of each hunk, since
// nothing else tells a removed "-- comment" from the header of the next file.
// A copy of a reader continues from the same line.
type reader struct {
	before, after lineRange
	oldName       string
	begun, inFile bool
}

// lineRange is the lines still to come on one side of a hunk: the number of the next, and how many are left.
type lineRange struct{ number, left int }

func (s *lineRange) take() int {
	s.number, s.left = s.number+1, s.left-1
	return s.number - 1
}

func parseRange(field string) lineRange {
	start, length, hasLength := strings.Cut(field[1:], ",")
	s := lineRange{left: 1}
	s.number, _ = strconv.Atoi(start)
	if hasLength {
		s.left, _ = strconv.Atoi(length)
	}
	return s
}

func (r *reader) next(text string) parsedLine {
	line := parsedLine{kind: codeLine, text: text}
	switch sign := text[0]; {
	case sign == '-' && r.before.left > 0:
		line.number = r.before.take()
	case sign == '+' && r.after.left > 0:
		line.number = r.after.take()
	case sign == ' ' && r.after.left > 0:
		r.before.take()
		line.number = r.after.take()
	case strings.HasPrefix(text, "--- "):
		r.oldName = strings.TrimSuffix(text[4:], "\n")
		return parsedLine{kind: hiddenLine}
	case strings.HasPrefix(text, "+++ "):
		line = parsedLine{kind: fileLine, text: fileTitle(r.oldName, strings.TrimSuffix(text[4:], "\n")) + "\n", first: !r.begun}
		r.inFile = false
	case strings.HasPrefix(text, "@@ -") && len(strings.Fields(text)) > 2:
		fields := strings.Fields(text)
		line = parsedLine{kind: hiddenLine}
		if r.inFile {
			line.kind = gapLine
		}
		r.before, r.after, r.inFile = parseRange(fields[1]), parseRange(fields[2]), true
	default:
		line.kind = remarkLine
	}
	r.begun = true
	return line
}

func fileTitle(before, after string) string {
	switch {
	case before == "/dev/null":
		return after + " (new)"
	case after == "/dev/null":
		return before + " (deleted)"
	default:
		return after
	}
}
