package terminal

import (
	"bytes"
	"strings"

	"github.com/gdamore/tcell/v2"
)

// escapeSplitter rewrites Escs that arrive in one read, as they do through tmux or a slow link, as
// unambiguous key sequences. tcell would report none of them, and take the next key to be pressed with Alt.
type escapeSplitter struct {
	tcell.Tty
	unread []byte
}

func (s *escapeSplitter) Read(p []byte) (int, error) {
	if len(s.unread) == 0 {
		n, err := s.Tty.Read(p)
		if err != nil || bytes.IndexByte(p[:n], '\x1b') < 0 {
			return n, err
		}
		s.unread = splitEscapes(withoutOpenStrings(p[:n]))
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

// withoutOpenStrings drops Alt+], Alt+X, Alt+^ and Alt+_, whose bytes also begin a
// terminal's control strings. tcell would wait for the string's end, and swallow every key meanwhile.
func withoutOpenStrings(input []byte) []byte {
	if bytes.Contains(input, []byte("\a")) || bytes.Contains(input, []byte("\x1b\\")) {
		return input
	}
	for _, opening := range []string{"\x1b]", "\x1bX", "\x1b^", "\x1b_"} {
		input = bytes.ReplaceAll(input, []byte(opening), nil)
	}
	return input
}

// splitEscapes rewrites each Esc of a run, except those that may begin a sequence. An Esc before
// an arrow's sequence is kept too, because that is how some terminals send Alt with an arrow.
func splitEscapes(input []byte) (split []byte) {
	const esc, spelledOut = "\x1b", "\x1b[27u"
	for len(input) > 0 {
		rest := bytes.TrimLeft(input, esc)
		escs, kept := len(input)-len(rest), 0
		switch {
		case escs < 2:
			kept = escs
		case len(rest) == 0:
			kept = 1 // the rest of a sequence may follow, and tcell waits for it
		case rest[0] == '[' || rest[0] == 'O':
			kept = 1
			if len(rest) > 1 && 'A' <= rest[1] && rest[1] <= 'D' {
				kept = 2
			}
		}
		text, _, _ := bytes.Cut(rest, []byte(esc))
		split = append(split, strings.Repeat(spelledOut, escs-kept)+strings.Repeat(esc, kept)...)
		split, input = append(split, text...), rest[len(text):]
	}
	return split
}
