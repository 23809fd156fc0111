package tui

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/gdamore/tcell/v2"

	"agent/internal/host"
)

// A terminal sends a paste between these.
const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

// mostPasted is how much of a paste is kept. It leaves room for the line ends
// and colours that a paste loses before it is held to the size of a prompt.
const mostPasted = 2 * host.MaxPrompt

// pasteReader keeps each paste from tcell, which would make an event of every character
// and can miss the end of one that holds an Esc. tcell gets a paste of its number.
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
			if r.text.Write(input[:n]); ends || r.text.Len() > mostPasted {
				r.passOn()
			}
		}
		if input = input[n:]; ends {
			if r.matched, r.pasting = 0, !r.pasting; r.pasting {
				r.text = new(strings.Builder)
			}
		}
	}
}

// passOn ends the paste for tcell. One that is too large is refused while its rest is still arriving.
func (r *pasteReader) passOn() {
	r.count++
	number := strconv.Itoa(r.count)
	r.texts.Store(number, r.text.String())
	r.text, r.unread = nil, append(r.unread, number+pasteEnd...)
}

// wholePaste returns the text for which a pasteReader has given tcell a number. Where
// there is no such reader, as on Windows, tcell has had the text itself.
func (t *terminal) wholePaste(seen string) string {
	tty, _ := t.Tty()
	translator, lifts := tty.(*layoutTranslator)
	if !lifts {
		return seen
	}
	stored, _ := translator.Tty.(*escapeSplitter).Tty.(*pasteReader).texts.LoadAndDelete(seen)
	raw, _ := stored.(string)
	if text, whole := strings.CutSuffix(raw, pasteEnd); whole {
		return plainPaste(text)
	}
	return raw // which is too large, and has to stay so
}

// sequence matches what sets a colour, a title or a link.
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
