package terminal

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"agent/internal/session"
)

// A terminal sends a paste between these two markers.
const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

// maxPaste is how many bytes of a paste are kept. It is more than a prompt may have, because
// carriage returns and colour codes are removed before the size of the paste is checked.
const maxPaste = 2 * session.MaxPrompt

// pasteScanner takes each paste out of the input and stores it under a number, which tcell gets in
// place of the text. tcell would make an event of every character, and can miss the end of a paste that holds an Esc.
type pasteScanner struct {
	// matched is how many bytes of the next marker have been read.
	matched int
	pasting bool
	text    *strings.Builder // nil once the paste has been stored
	count   int
	texts   sync.Map // by number
}

// scan returns input with the text of each paste replaced by its number.
func (s *pasteScanner) scan(input []byte) (out []byte) {
	for len(input) > 0 {
		marker, n := pasteStart, 1
		if s.pasting {
			marker = pasteEnd
		}
		switch input[0] {
		case marker[s.matched]:
			s.matched++
		case marker[0]:
			s.matched = 1
		default:
			plain, _, _ := bytes.Cut(input, []byte(marker[:1]))
			s.matched, n = 0, len(plain)
		}
		ends := s.matched == len(marker)
		if !s.pasting {
			out = append(out, input[:n]...)
		} else if s.text != nil {
			s.text.Write(input[:n])
			if ends || s.text.Len() > maxPaste {
				out = append(out, s.store()+pasteEnd...)
			}
		}
		input = input[n:]
		if ends {
			s.matched, s.pasting = 0, !s.pasting
			if s.pasting {
				s.text = new(strings.Builder)
			}
		}
	}
	return out
}

// store keeps the paste and returns its number. A paste that is too large is
// stored early, so that it can be refused while the rest is still arriving.
func (s *pasteScanner) store() string {
	s.count++
	number := strconv.Itoa(s.count)
	s.texts.Store(number, s.text.String())
	s.text = nil
	return number
}

// wholePaste returns the text for which a pasteScanner has given tcell a number. Where
// there is no inputFilter, as on Windows, tcell has had the text itself.
func (t *Terminal) wholePaste(seen string) string {
	tty, _ := t.Tty()
	filter, isOurs := tty.(*inputFilter)
	if !isOurs {
		return seen
	}
	stored, _ := filter.pastes.texts.LoadAndDelete(seen)
	raw, _ := stored.(string)
	if text, whole := strings.CutSuffix(raw, pasteEnd); whole {
		return plainPaste(text)
	}
	return raw // The paste was cut at maxPaste. Cleaning it could shrink it enough to be accepted.
}

// sequence matches the escape sequences that set a colour, a title or a link.
var sequence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(?:\a|\x1b\\)|\(B)`)
})

// plainPaste ends every line with a line feed, and drops the other controls but the tab.
func plainPaste(text string) string {
	// With extended keys, tmux spells a line feed out as Ctrl+J.
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x1b[106;5u", "\n", "\x1b[27;5;106~", "\n").Replace(text)
	if strings.Contains(text, "\x1b") {
		text = sequence().ReplaceAllString(text, "")
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}
