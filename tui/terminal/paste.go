package terminal

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/gdamore/tcell/v2"

	"agent/internal/session"
)

// A terminal sends a paste between these two markers.
const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

// maxPaste is how many bytes of a paste are kept. It is more than a prompt may have, because
// carriage returns and colour codes are removed before the size of the paste is checked.
const maxPaste = 2 * session.MaxPrompt

// pasteReader takes each paste out of the input and stores it under a number, which tcell gets in
// place of the text. tcell would make an event of every character, and can miss the end of a paste that holds an Esc.
type pasteReader struct {
	tcell.Tty
	buffer [4 << 10]byte
	unread []byte
	// matched is how many bytes of the next marker have been read.
	matched int
	pasting bool
	text    *strings.Builder // nil once the paste has been passed on
	count   int
	texts   sync.Map // by number
}

func (r *pasteReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		n, err := r.Tty.Read(r.buffer[:])
		if err != nil {
			return 0, err
		}
		r.scan(r.buffer[:n])
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *pasteReader) scan(input []byte) {
	for len(input) > 0 {
		marker, n := pasteStart, 1
		if r.pasting {
			marker = pasteEnd
		}
		switch input[0] {
		case marker[r.matched]:
			r.matched++
		case marker[0]:
			r.matched = 1
		default:
			plain, _, _ := bytes.Cut(input, []byte(marker[:1]))
			r.matched, n = 0, len(plain)
		}
		ends := r.matched == len(marker)
		if !r.pasting {
			r.unread = append(r.unread, input[:n]...)
		} else if r.text != nil {
			r.text.Write(input[:n])
			if ends || r.text.Len() > maxPaste {
				r.passOn()
			}
		}
		input = input[n:]
		if ends {
			r.matched, r.pasting = 0, !r.pasting
			if r.pasting {
				r.text = new(strings.Builder)
			}
		}
	}
}

// passOn stores the paste and gives tcell its number. A paste that is too large is
// passed on early, so that it can be refused while the rest is still arriving.
func (r *pasteReader) passOn() {
	r.count++
	number := strconv.Itoa(r.count)
	r.texts.Store(number, r.text.String())
	r.text, r.unread = nil, append(r.unread, number+pasteEnd...)
}

// wholePaste returns the text for which a pasteReader has given tcell a number. Where
// there is no such reader, as on Windows, tcell has had the text itself.
func (t *Terminal) wholePaste(seen string) string {
	tty, _ := t.Tty()
	translator, isOurs := tty.(*layoutTranslator)
	if !isOurs {
		return seen
	}
	stored, _ := translator.Tty.(*escapeSplitter).Tty.(*pasteReader).texts.LoadAndDelete(seen)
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
