package terminal

import (
	"strings"

	"github.com/gdamore/tcell/v2"
)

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
