// Package markdown lays out GitHub-flavoured markdown for a terminal.
//
// A document is cut into parts of bounded size, each parsed by itself when it
// comes into view. So only the last part of a growing reply is parsed again, and
// only the visible parts of a huge one are parsed at all. The price is that a
// reference link cannot use a definition in another part, so definitions are shown as text.
package markdown

import (
	"regexp"
	"strings"

	"agent/tui/styled"
)

// A list or a code block that is larger than softSize is cut at its next item or
// blank line. Any part is cut at hardSize, though the last part may exceed that
// by one unfinished line, which is itself at most hardSize long.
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
	settled int  // how many of blocks can no longer change
	scanned int  // how much of source has been assigned to a part
	open    part // the last part, which may still grow

	// The fields below describe the constructs that are still open after the scanned lines.
	previous string // the last line, or the last piece of a very long one
	fence    string // the marker that closes the code block
	reopen   string // the lines that began the code block or the table
	inList   bool
	indent   int // the code block's indentation, if it is inside a list
}

// part is a stretch of the source that can be parsed alone.
type part struct {
	from   int
	prefix string // reopens the code block or the table that the part starts in
	spaced bool   // a blank row goes before the part
	indent int    // the indentation of the list item that the part starts in; the part ends with that item
}

// Blocks returns the layout of a finished text, with margin before each row.
func Blocks(source string, margin styled.Line) []*styled.Block {
	document := Document{Margin: margin}
	return document.Blocks(source)
}

// Blocks returns the layout of source, which must start with the source of the
// previous call. The result is valid until the next call.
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

// scan takes the next line, and starts a new part before it if that is a good place to cut.
func (d *Document) scan(line string) {
	size := d.scanned - d.open.from
	afterBlank := isBlank(d.previous)
	atMargin := !isBlank(line) && line[0] != ' ' && line[0] != '\t'
	if atMargin && d.indent > 0 && strings.HasSuffix(d.previous, "\n") { // a code block ends where its list item does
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
		d.trackOpenings(line, item, atMargin, afterBlank)
	}
	d.previous, d.scanned = line, d.scanned+len(line)
}

// trackOpenings records the list, code block or table that a line outside any code block begins.
func (d *Document) trackOpenings(line string, item, atMargin, afterBlank bool) {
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
