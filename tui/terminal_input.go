package tui

import (
	"bytes"
	"strings"

	"github.com/gdamore/tcell/v2"
)

// escapeSplitter spells out Escs that arrive together, as they do through tmux or a slow
// link. tcell would report none of them, and take the next key to be pressed with Alt.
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

// withoutOpenStrings drops Alt+], Alt+X, Alt+^ and Alt+_, which are also how a terminal
// begins a string. tcell would wait for its end, and swallow every key meanwhile.
func withoutOpenStrings(input []byte) []byte {
	if bytes.Contains(input, []byte("\a")) || bytes.Contains(input, []byte("\x1b\\")) {
		return input
	}
	for _, opening := range []string{"\x1b]", "\x1bX", "\x1b^", "\x1b_"} {
		input = bytes.ReplaceAll(input, []byte(opening), nil)
	}
	return input
}

// splitEscapes leaves alone an Esc before an arrow's sequence, which is how some terminals send Alt.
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
			if kept = 1; len(rest) > 1 && 'A' <= rest[1] && rest[1] <= 'D' {
				kept = 2
			}
		}
		text, _, _ := bytes.Cut(rest, []byte(esc))
		split = append(split, strings.Repeat(spelledOut, escs-kept)+strings.Repeat(esc, kept)...)
		split, input = append(split, text...), rest[len(text):]
	}
	return split
}

// PollEvent passes a paste on as one key, for which pasted has the text.
func (t *terminal) PollEvent() tcell.Event {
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

func (t *terminal) pasted(key *tcell.EventKey) (string, bool) {
	stored, _ := t.pastes.LoadAndDelete(key)
	text, is := stored.(string)
	return text, is
}

// readPaste takes the place of tview's, which drops line feeds and hands each character to the event loop.
func (t *terminal) readPaste() string {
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
			case text.Len() >= mostPasted:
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

// nextEvent keeps a read error from tview, which would stop without telling the loop.
func (t *terminal) nextEvent() tcell.Event {
	for {
		switch e := t.Screen.PollEvent().(type) {
		case *tcell.EventError:
			t.gone()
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
