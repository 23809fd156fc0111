package tool

import (
	"bytes"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi/parser"
)

// alternateScreen is the private mode in which a full-screen program draws.
const alternateScreen = 1049

// escapeSequence is the state of the sequence that is being read.
//
// It follows x/ansi's transition table, but does not use that module's Parser, which
// drops bytes that are not UTF-8 and whose package fills 2 MiB of tables at start.
type escapeSequence struct {
	state parser.State
	// params has the first two parameters, and index says which is being read.
	params [2]int
	index  int
	// private is set by a prefix or an intermediate byte, which change what the final byte means.
	private bool
}

// control takes a byte that is a control or a part of an escape sequence. It reports
// false if b ends a broken sequence instead, and is still to be printed.
func (s *screen) control(b byte) bool {
	q := &s.sequence
	inString := q.state == parser.DcsStringState || q.state >= parser.OscStringState
	switch {
	case inString && b >= utf8.RuneSelf:
		return true
	case b == '\n', b >= utf8.RuneSelf: // This limits the damage of an unterminated sequence to one line.
		q.state = parser.GroundState
		return false
	}
	next, action := parser.Table.Transition(q.state, b)
	switch action {
	case parser.ClearAction:
		*q = escapeSequence{}
	case parser.PrefixAction, parser.CollectAction:
		q.private = true
	case parser.ParamAction:
		if b > '9' {
			q.index++
		} else if q.index < len(q.params) {
			q.params[q.index] = min(q.params[q.index]*10+int(b-'0'), maxRowBytes)
		}
	case parser.ExecuteAction:
		s.execute(b)
	case parser.DispatchAction:
		switch q.state {
		case parser.EscapeState:
			s.escape(b)
		case parser.CsiEntryState, parser.CsiParamState:
			s.controlSequence(b)
		}
	}
	q.state = next
	return true
}

func (s *screen) execute(control byte) {
	switch control {
	case '\r':
		s.cursor.column = 0
	case '\b':
		s.moveTo(s.cursor.row, s.column()-1)
	case '\v', '\f':
		s.lineFeed()
	}
}

// escape carries out ESC and one more byte.
func (s *screen) escape(final byte) {
	switch final {
	case '7':
		s.saved = position{s.cursor.row, s.column()}
	case '8':
		s.moveTo(s.saved.row, s.saved.column)
	case 'M':
		s.moveTo(s.cursor.row-1, s.column())
	case 'c':
		s.clear()
	}
}

// controlSequence carries out a sequence that began with ESC [, if it moves the cursor or erases.
func (s *screen) controlSequence(final byte) {
	first, row := s.sequence.params[0], s.cursor.row
	if s.sequence.private {
		if first == alternateScreen {
			s.switchScreen(final)
		}
		return
	}
	switch count := max(first, 1); final {
	case 'A':
		s.moveTo(row-count, s.column())
	case 'B':
		s.moveTo(row+count, s.column())
	case 'C':
		s.moveTo(row, s.column()+count)
	case 'D':
		s.moveTo(row, s.column()-count)
	case 'E':
		s.moveTo(row+count, 0)
	case 'F':
		s.moveTo(row-count, 0)
	case 'G':
		s.moveTo(row, count-1)
	case 'H', 'f':
		s.moveTo(count-1, s.sequence.params[1]-1)
	case 'J':
		s.eraseScreen(first)
	case 'K':
		s.eraseRow(first)
	case 's':
		s.escape('7')
	case 'u':
		s.escape('8')
	}
}

// switchScreen enters the alternate screen if final is 'h'. If final is 'l', it leaves that screen and discards
// its text.
func (s *screen) switchScreen(final byte) {
	switch final {
	case 'h':
		if len(s.rows[s.cursor.row].text) > 0 {
			s.lineFeed()
		}
		s.scrollAll()
	case 'l':
		s.clear()
	}
}

// What an erasing sequence covers.
const (
	eraseAfterCursor = iota
	eraseBeforeCursor
	eraseAll
)

func (s *screen) eraseRow(extent int) {
	r := &s.rows[s.cursor.row]
	s.cursor.column = s.column()
	switch extent {
	case eraseAfterCursor:
		from, _ := offsetOfColumn(r.text, s.cursor.column)
		r.replace(from, len(r.text), nil)
	case eraseBeforeCursor:
		to, _ := offsetOfColumn(r.text, s.cursor.column+1)
		r.replace(0, to, bytes.Repeat([]byte(" "), columns(r.text[:to])))
	case eraseAll:
		r.replace(0, len(r.text), nil)
	}
}

func (s *screen) eraseScreen(extent int) {
	switch extent {
	case eraseAfterCursor:
		s.eraseRow(extent)
		s.rows = s.rows[:s.cursor.row+1]
	case eraseAll:
		s.clear()
	}
}
