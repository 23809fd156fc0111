package terminal

import (
	"bytes"
	"strings"

	"github.com/gdamore/tcell/v2"
)

// inputFilter is the terminal device as tcell sees it. It rewrites the input that tcell would misread.
type inputFilter struct {
	tcell.Tty
	pastes pasteScanner
	layout layoutTranslator
	buffer [4 << 10]byte
	unread []byte
}

func (f *inputFilter) Read(p []byte) (int, error) {
	if len(f.unread) == 0 {
		n, err := f.Tty.Read(f.buffer[:])
		if err != nil {
			return 0, err
		}
		keys := f.pastes.scan(f.buffer[:n])
		f.unread = f.layout.translate(splitEscapes(withoutOpenStrings(keys)))
	}
	n := copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}

// Write changes tcell's request for the kitty keyboard protocol, so that keys come with their positions.
func (f *inputFilter) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte(kittyKeys)) {
		p = bytes.ReplaceAll(p, []byte(kittyKeys), []byte(kittyKeysWithPositions))
	}
	return f.Tty.Write(p)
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

// splitEscapes rewrites Escs that arrive in one read, as they do through tmux or a slow link, as
// unambiguous key sequences. tcell would report none of them, and take the next key to be pressed with Alt.
// An Esc that may begin a sequence is kept. So is an Esc before an arrow's sequence,
// because that is how some terminals send Alt with an arrow.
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

// PollEvent waits for the next event. A whole paste is returned as one placeholder key, whose text Pasted gives.
func (t *Terminal) PollEvent() tcell.Event {
	for {
		event := t.nextEvent()
		if paste, is := event.(*tcell.EventPaste); !is {
			return event
		} else if !paste.Start() {
			continue
		}
		if text := t.wholePaste(t.readPaste()); text != "" {
			key := tcell.NewEventKey(tcell.KeyInsert, 0, tcell.ModNone)
			t.pastes.Store(key, text)
			return key
		}
	}
}

// Pasted returns the text of the paste that key stands for, once. It reports false for an ordinary key.
func (t *Terminal) Pasted(key *tcell.EventKey) (string, bool) {
	stored, _ := t.pastes.LoadAndDelete(key)
	text, is := stored.(string)
	return text, is
}

// readPaste collects keys until the paste ends. tview's own way will not do,
// since it drops line feeds and hands each character to the event loop.
func (t *Terminal) readPaste() string {
	var text strings.Builder
	for afterCR := false; ; {
		switch e := t.nextEvent().(type) {
		case nil:
			return ""
		case *tcell.EventPaste:
			if e.End() {
				return text.String()
			}
		case *tcell.EventKey:
			switch k := e.Key(); {
			case text.Len() >= maxPaste:
			case k == tcell.KeyRune:
				text.WriteRune(e.Rune())
			case k == tcell.KeyTab:
				text.WriteByte('\t')
			case k == tcell.KeyEnter, (k == tcell.KeyCtrlJ || k == tcell.KeyLF) && !afterCR:
				text.WriteByte('\n')
			}
			afterCR = e.Key() == tcell.KeyEnter
		}
	}
}

// nextEvent notes changes of focus and size. It reports a read error through onLost and
// hides the error from tview, which would otherwise stop without telling its caller.
func (t *Terminal) nextEvent() tcell.Event {
	for {
		switch e := t.Screen.PollEvent().(type) {
		case *tcell.EventError:
			t.onLost()
		case *tcell.EventFocus:
			t.focused.Store(e.Focused)
		case *tcell.EventResize:
			if width, height := e.Size(); t.reported != [2]int{width, height} { // tcell reports the first size too
				t.reported = [2]int{width, height}
				t.resized.Store(true)
			}
			return e
		default:
			return e
		}
	}
}
