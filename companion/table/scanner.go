package table

import (
	"bytes"
	"iter"
	"strings"
)

// scanner splits text into rows and cells.
type scanner struct {
	text      []byte
	separator byte
}

// cell is where a cell's value lies in the text, without the quotes around it.
type cell struct {
	from, to int32
	quoted   bool
}

// newScanner chooses the separator: the one that Excel's "sep=" line names, or else the one that fits best.
func newScanner(text []byte, usual byte) scanner {
	const hint = "sep="
	if end := bytes.IndexAny(text[:min(len(text), 16)], "\r\n"); end > 0 {
		if line := strings.Trim(string(text[:end]), `"`); len(line) == len(hint)+1 && strings.EqualFold(line[:len(hint)], hint) {
			return scanner{text[end:], line[len(hint)]}
		}
	}
	best := scanner{text, usual}
	bestFit := best.fit()
	for _, separator := range []byte("\t;,|") {
		other := scanner{text, separator}
		// Where commas and semicolons fit equally well, the commas are usually decimal marks.
		if fit := other.fit(); fit > bestFit || fit == bestFit && fit > 0 && separator == ';' && best.separator == ',' {
			best, bestFit = other, fit
		}
	}
	if best.separator == ',' && best.isOneColumnOfDecimals() {
		best.separator = ';'
	}
	return best
}

// fit scores a separator by how many of the first rows it splits into the same number of cells. Splitting the
// first row counts for more than all the others, and a separator that splits only a few other rows scores 0.
func (s scanner) fit() int {
	rowsOfWidth, sampled, score := map[int]int{}, 0, 0
	splitsHeader := false
	for _, cells := range s.rows() {
		if cells > 1 {
			splitsHeader = splitsHeader || sampled == 0
			rowsOfWidth[cells]++
			score = max(score, rowsOfWidth[cells])
		}
		sampled++
		if sampled == sampleRows {
			break
		}
	}
	switch {
	case splitsHeader:
		return sampleRows + score
	case 2*score > sampled:
		return score
	}
	return 0
}

// isOneColumnOfDecimals reports whether one name is followed only by numbers such as 1,5.
func (s scanner) isOneColumnOfDecimals() bool {
	sampled := 0
	for start, cells := range s.rows() {
		whole, _ := scanner{s.text, ';'}.cellAt(start)
		_, isNumber := parseNumber(s.value(whole), ',')
		if sampled == 0 && cells > 1 || sampled > 0 && !isNumber {
			return false
		}
		sampled++
		if sampled == sampleRows {
			break
		}
	}
	return true
}

// rows yields the offset of each row and the number of its cells. It skips blank lines.
func (s scanner) rows() iter.Seq2[int, int] {
	return func(yield func(start, cells int) bool) {
		for start := 0; start < len(s.text); start++ {
			if end := s.skipSpaces(start); end == len(s.text) || isLineEnd(s.text[end]) {
				start = end
				continue
			}
			cells, end := 1, 0
			for _, end = s.cellAt(start); s.separatesAt(end); _, end = s.cellAt(end + 1) {
				cells++
			}
			if !yield(start, cells) {
				return
			}
			start = end
		}
	}
}

// cells yields the cells of the row at start, each with the index of its column.
func (s scanner) cells(start int) iter.Seq2[int, cell] {
	return func(yield func(int, cell) bool) {
		for column := 0; ; column++ {
			c, end := s.cellAt(start)
			if !yield(column, c) || !s.separatesAt(end) {
				return
			}
			start = end + 1
		}
	}
}

// cellAt returns the cell at start, and the offset of the separator or the line end after it.
func (s scanner) cellAt(start int) (c cell, end int) {
	if open := s.skipSpaces(start); open < len(s.text) && s.text[open] == '"' {
		if closing := s.closingQuote(open); closing > 0 {
			if end := s.skipSpaces(closing + 1); s.endsCellAt(end) {
				return cell{int32(open + 1), int32(closing), true}, end
			}
		}
	}
	end = start
	for !s.endsCellAt(end) {
		end++
	}
	return cell{int32(start), int32(end), false}, end
}

// closingQuote returns the offset of the first quote after open that is not doubled, or -1.
func (s scanner) closingQuote(open int) int {
	for at := open + 1; ; at += 2 {
		next := bytes.IndexByte(s.text[at:], '"')
		if next < 0 {
			return -1
		}
		at += next
		if at+1 == len(s.text) || s.text[at+1] != '"' {
			return at
		}
	}
}

// value returns a cell's text, which may share the scanner's memory.
func (s scanner) value(c cell) []byte {
	raw := s.text[c.from:c.to]
	if c.quoted && bytes.IndexByte(raw, '"') >= 0 {
		return bytes.ReplaceAll(raw, []byte(`""`), []byte(`"`))
	}
	return raw
}

func (s scanner) skipSpaces(at int) int {
	for at < len(s.text) && s.text[at] == ' ' && s.separator != ' ' {
		at++
	}
	return at
}

func (s scanner) separatesAt(at int) bool { return at < len(s.text) && s.text[at] == s.separator }

func (s scanner) endsCellAt(at int) bool {
	return at == len(s.text) || s.text[at] == s.separator || isLineEnd(s.text[at])
}

func isLineEnd(b byte) bool { return b == '\n' || b == '\r' }
