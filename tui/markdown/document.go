// Package markdown lays out GitHub-flavoured markdown for a terminal.
//
// A document is cut into parts of bounded size, each parsed by itself when it
// comes into view. So a reply that grows costs only its last part, and a huge
// one only what is on the screen. The price is that a link's reference is not
// looked up in another part: its definition is shown as text.
package markdown

import (
	"regexp"
	"strings"

	"agent/tui/styled"
)

// A list or code is cut at a natural place once it is past softSize, and
// anything is cut at hardSize. Only an unfinished line, itself at most that
// long, takes a part further.
const (
	softSize = 1 << 10
	hardSize = 8 << 10
)

var (
	fenceOpening = regexp.MustCompile("^ {0,3}(?:(`{3,})[^`]*$|(~{3,}))")
	listMargin   = regexp.MustCompile(`^ *(?:(?:[-+*]|\d{1,9}[.)]) +)*`)
	itemMarker   = regexp.MustCompile(`^(?:[-+*]|\d{1,9}[.)])[ \t]`)
	tableRule    = regexp.MustCompile(`^[ :|-]*(?:\|[ :]*-|-[ :]*\|)[ :|-]*\s*$`)
)

// Document is markdown that may grow at its end. The zero value is empty.
type Document struct {
	// Margin goes before each row.
	Margin styled.Line

	source  string
	blocks  []*styled.Block
	settled int // how many of blocks can no longer change
	scanned int // how much of source has been given to a part
	open    part

	// What the scanned lines leave open.
	previous string // the last line, or the last piece of a very long one
	fence    string // the marker that closes the code block
	reopen   string // the lines that began the code block or the table
	inList   bool
	indent   int // of the code block, where that is within a list
}

// part is a stretch of the source that can be parsed alone.
type part struct {
	from   int
	prefix string // reopens the code block or the table that the part starts in
	spaced bool   // follows a blank row
	indent int    // of the list's item that the part starts in, and ends with
}

// Blocks returns the layout of source, which starts with the source of the call
// before. The result holds until the next call.
func (d *Document) Blocks(source string) []*styled.Block {
	if len(source) == len(d.source) {
		return d.blocks
	}
	d.source, d.blocks = source, d.blocks[:d.settled]
	for {
		line := styled.Head(source[d.scanned:], hardSize)
		if end := strings.IndexByte(line, '\n'); end >= 0 {
			line = line[:end+1]
		} else if d.scanned+len(line) == len(source) {
			break // what an unfinished line means is not known yet
		} else if space := strings.LastIndexByte(line, ' '); space > hardSize/2 {
			line = line[:space+1]
		}
		d.scan(line)
	}
	d.settled = len(d.blocks)
	d.blocks = append(d.blocks, d.block(len(source)))
	return d.blocks
}

func (d *Document) scan(line string) {
	size := d.scanned - d.open.from
	afterBlank := isBlank(d.previous)
	atMargin := !isBlank(line) && line[0] != ' ' && line[0] != '\t'
	if atMargin && d.indent > 0 && strings.HasSuffix(d.previous, "\n") { // code ends with its item
		d.fence, d.reopen, d.indent = "", "", 0
	}
	item := d.fence == "" && itemMarker.MatchString(line)
	closes := d.fence != "" && closesFence(outdent(line, d.indent), d.fence)
	switch {
	case size == 0 || closes:
	case d.open.indent > 0 && d.fence == "" && !isBlank(line) && len(line)-len(outdent(line, d.open.indent)) < d.open.indent:
		d.cut("", afterBlank)
	case d.fence == "" && atMargin && afterBlank && (!item || !d.inList || size > softSize):
		d.cut("", true)
	case d.fence != "" && atMargin && afterBlank && size > softSize,
		item && d.inList && size > softSize,
		size+len(line) > hardSize:
		d.cut(d.reopen, false)
	}

	switch {
	case closes:
		d.fence, d.reopen, d.indent = "", "", 0
	case d.fence != "":
	case isBlank(line):
		d.reopen = ""
	default:
		d.note(line, item, atMargin, afterBlank)
	}
	d.previous, d.scanned = line, d.scanned+len(line)
}

// note records what a line outside code opens.
func (d *Document) note(line string, item, atMargin, afterBlank bool) {
	if item || atMargin && afterBlank {
		d.inList = item
	}
	indent := 0
	if d.inList {
		indent = len(listMargin.FindString(line))
	}
	if rest := line[indent:]; isBlank(rest) || !strings.ContainsRune("`~|-:", rune(strings.TrimLeft(rest, " ")[0])) {
		return
	}
	if match := fenceOpening.FindStringSubmatch(line[indent:]); match != nil {
		d.fence, d.indent, d.inList = match[1]+match[2], indent, indent > 0
		d.reopen = strings.TrimRight(styled.Head(line[indent:], softSize), "\n") + "\n"
	} else if d.reopen == "" && len(d.previous)+len(line) < softSize && tableRule.MatchString(line) {
		d.reopen = d.previous + line
	}
}

func (d *Document) cut(prefix string, spaced bool) {
	d.blocks = append(d.blocks, d.block(d.scanned))
	d.open = part{d.scanned, prefix, spaced && !isBlank(d.source[:d.scanned]), d.indent}
}

func (d *Document) block(end int) *styled.Block {
	p, text, margin := d.open, d.source[d.open.from:end], d.Margin
	return styled.NewBlock(func(width int) []styled.Line {
		margin := styled.Join(margin, styled.Spaces(min(p.indent, width/2)))
		rows := render(p.prefix+outdent(text, p.indent), width-margin.Width())
		if p.spaced && len(rows) > 0 {
			rows = append([]styled.Line{nil}, rows...)
		}
		return styled.Hang(margin, margin, rows)
	}).Of(text)
}

// outdent takes up to n spaces from the start of each line.
func outdent(text string, n int) string {
	if n == 0 {
		return text
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(line[min(n, len(line)-len(strings.TrimLeft(line, " "))):])
	}
	return out.String()
}

func isBlank(text string) bool { return strings.TrimLeft(text, " \t\r\n") == "" }

func closesFence(line, fence string) bool {
	marker := strings.TrimLeft(line, " ")
	return len(line)-len(marker) < 4 && strings.HasPrefix(marker, fence) && isBlank(strings.TrimLeft(marker, fence[:1]))
}
