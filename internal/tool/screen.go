package tool

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi/parser"
	"github.com/rivo/uniseg"
)

const (
	// screenRows is how many of the latest lines a command can go back to and redraw.
	screenRows = 100
	// maxRowBytes bounds a line that can be redrawn. A longer one scrolls off as it grows.
	maxRowBytes = 8 << 10
	// atRowEnd stands for the column after a row's text, so that plain output is never measured.
	atRowEnd = -1
)

// screen turns a command's output into the text that a terminal would be left
// showing: colours and titles are gone, and a progress bar has only its last state.
// It takes output in pieces of any size, in bounded memory. Lines do not wrap, and
// tabs and bytes that are not text stay as they are. The zero value is ready to use.
type screen struct {
	rows          []screenRow
	cursor, saved position
	sequence      escapeSequence
	// partial holds the first bytes of an incomplete character that will overwrite another.
	partial []byte
	// scrolled is what has left the screen during this call of feed.
	scrolled []byte
}

type position struct{ row, column int }

type screenRow struct {
	text []byte
	// redrawn is set once text has been overwritten. Its trailing spaces are then only padding.
	redrawn bool
	// taken is how many bytes of text take has returned. takenEnd is set if take has returned the line feed too.
	taken    int
	takenEnd bool
}

// feed takes more output. It returns the text that has scrolled off the screen and
// so can no longer change, which is valid until the next call.
func (s *screen) feed(p []byte) []byte {
	if s.rows == nil {
		s.clear()
	}
	if len(s.partial) > 0 {
		p, s.partial = slices.Concat(s.partial, p), nil
	}
	s.scrolled = s.scrolled[:0]
	for len(p) > 0 {
		n := 0
		if s.sequence.state == parser.GroundState {
			n = printedLength(p)
		}
		switch {
		case n > 0:
			s.print(p[:n], n == len(p))
		case s.control(p[0]):
			n = 1
		}
		p = p[n:]
	}
	return s.scrolled
}

// printedLength returns how many bytes at the start of p are kept as they are. Those include the controls with
// which programs separate fields, as in `find -print0`. All of a command's output passes through this loop, which
// the race detector would make many times slower.
//
//go:norace
func printedLength(p []byte) int {
	for i, b := range p {
		if b < 0x1C && b != '\n' && b != '\t' && b != 0 || b == 0x7F {
			return i
		}
	}
	return len(p)
}

// take returns the text on the screen that has not been taken before. A row that has been redrawn since it was
// taken is returned whole.
func (s *screen) take() []byte {
	text, used := s.appendUntaken(nil), s.usedRows()
	for i := range used {
		r := &s.rows[i]
		r.taken, r.takenEnd = len(r.text), r.takenEnd || i < used-1
	}
	return text
}

// appendUntaken appends to out what take would return.
func (s *screen) appendUntaken(out []byte) []byte {
	used := s.usedRows()
	for i, r := range s.rows[:used] {
		out = r.appendUntaken(out, i < used-1)
	}
	return out
}

// usedRows counts the rows, without the empty ones below the cursor. One empty row stays, so that the last line
// keeps its line feed.
func (s *screen) usedRows() int {
	n := len(s.rows)
	for n-1 > s.cursor.row && len(s.rows[n-1].text)+len(s.rows[n-2].text) == 0 {
		n--
	}
	return n
}

// clear leaves one empty row, with the cursor in it.
func (s *screen) clear() {
	s.rows, s.cursor, s.saved = s.rows[:0], position{}, position{}
	s.addRow()
}

// addRow appends an empty row, reusing the buffer of a row that has left the screen.
func (s *screen) addRow() {
	s.rows = slices.Grow(s.rows, 1)[:len(s.rows)+1]
	last := &s.rows[len(s.rows)-1]
	*last = screenRow{text: last.text[:0]}
}

func (s *screen) scrollAll() {
	s.scrolled = s.appendUntaken(s.scrolled)
	s.clear()
}

// print puts lines of text at the cursor. If unfinished, its last character may be cut short.
func (s *screen) print(text []byte, unfinished bool) {
	for lines := bytes.Count(text, []byte("\n")); lines > 0; lines-- {
		onNewRow := s.cursor == position{row: len(s.rows) - 1} && len(s.rows[s.cursor.row].text) == 0
		if onNewRow && lines > screenRows {
			text, lines = s.scrollPast(text), screenRows
		}
		line, rest, _ := bytes.Cut(text, []byte("\n"))
		s.put(line)
		s.lineFeed()
		text = rest
	}
	overwrites := s.cursor.column != atRowEnd && len(s.rows[s.cursor.row].text) > 0
	if last := runeStart(text, max(len(text)-1, 0)); unfinished && overwrites && !utf8.FullRune(text[last:]) {
		text, s.partial = text[:last], bytes.Clone(text[last:])
	}
	s.put(text)
}

// scrollPast is a fast path for a large amount of text. It scrolls off all of text but the last screenRows lines,
// which it returns.
func (s *screen) scrollPast(text []byte) []byte {
	end := len(text)
	for range screenRows + 1 {
		end = bytes.LastIndexByte(text[:end], '\n')
	}
	s.scrollAll()
	s.scrolled = append(s.scrolled, text[:end+1]...)
	return text[end+1:]
}

// put writes text that has no line feed over what is at the cursor.
func (s *screen) put(text []byte) {
	if len(text) == 0 {
		return
	}
	r := &s.rows[s.cursor.row]
	from, to := len(r.text), len(r.text)
	if s.cursor.column != atRowEnd {
		var missing int
		from, missing = offsetOfColumn(r.text, s.cursor.column)
		r.text = append(r.text, bytes.Repeat([]byte(" "), missing)...)
		from += missing
		to = from
		if from < len(r.text) {
			width := columns(text)
			covered, _ := offsetOfColumn(r.text[from:], width)
			to += covered
			s.cursor.column += width
		}
	}
	if to == len(r.text) {
		s.cursor.column = atRowEnd
	}
	r.replace(from, to, text)
	if len(r.text) > maxRowBytes {
		r.redrawn = false // The line goes on, so its last spaces are not padding.
		s.scrollAll()
	}
}

func (s *screen) lineFeed() {
	if s.cursor.row == screenRows-1 {
		top := s.rows[0]
		s.scrolled = top.appendUntaken(s.scrolled, true)
		copy(s.rows, s.rows[1:])
		s.rows[screenRows-1] = screenRow{text: top.text[:0]}
		s.saved.row = max(s.saved.row-1, 0)
	}
	s.moveTo(s.cursor.row+1, 0)
}

func (s *screen) moveTo(row, column int) {
	s.cursor = position{min(max(row, 0), screenRows-1), min(max(column, 0), maxRowBytes)}
	for len(s.rows) <= s.cursor.row {
		s.addRow()
	}
}

func (s *screen) column() int {
	if s.cursor.column == atRowEnd {
		return columns(s.rows[s.cursor.row].text)
	}
	return s.cursor.column
}

func (r *screenRow) replace(from, to int, text []byte) {
	if from == to && len(text) == 0 {
		return
	}
	if from < r.taken || r.takenEnd {
		r.taken, r.takenEnd = 0, false
	}
	r.redrawn = r.redrawn || from < to
	r.text = slices.Replace(r.text, from, to, text...)
}

func (r screenRow) appendUntaken(out []byte, ended bool) []byte {
	text := r.text[r.taken:]
	if r.redrawn {
		text = bytes.TrimRight(text, " ")
	}
	out = append(out, text...)
	if ended && !r.takenEnd {
		out = append(out, '\n')
	}
	return out
}

// offsetOfColumn returns where a column starts in text or, if text is too short,
// its length and the number of columns that it lacks.
func offsetOfColumn(text []byte, column int) (offset, missing int) {
	for offset < len(text) {
		width, size := firstWidth(text[offset:])
		if column <= 0 && width > 0 {
			break
		}
		offset, column = offset+size, column-width
	}
	return offset, max(column, 0)
}

func columns(text []byte) (total int) {
	for len(text) > 0 {
		width, size := firstWidth(text)
		total, text = total+width, text[size:]
	}
	return total
}

// firstWidth measures the first character of text, in columns and in bytes.
func firstWidth(text []byte) (width, size int) {
	if text[0] < utf8.RuneSelf {
		return 1, 1
	}
	r, size := utf8.DecodeRune(text)
	return uniseg.StringWidth(string(r)), size
}
