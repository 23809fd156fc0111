package tui

import (
	"os"
	"sync"
	"sync/atomic"

	"github.com/gdamore/tcell/v2"

	"agent/tui/styled"
)

// terminal is the screen that tview sees. tview clears it before each frame,
// which would make tcell send every cell again, so a frame is collected here
// and only its differences are passed on.
type terminal struct {
	tcell.Screen
	// gone is called when the terminal can no longer be read.
	gone func()

	colourless    bool
	mouse         bool
	width, height int
	frame         []cell
	title         string
	// focused is true only if the terminal has said so, which not all do.
	focused atomic.Bool
	// resized is true from a resize until the next frame.
	resized atomic.Bool
	// pastes has the text of each paste that is on its way, by the key that stands for it.
	pastes sync.Map
}

type cell struct {
	glyph string
	style tcell.Style
}

func openTerminal(screen tcell.Screen) (*terminal, error) {
	if screen == nil {
		var err error
		if screen, err = newScreen(); err != nil {
			return nil, err
		}
	}
	if err := screen.Init(); err != nil {
		return nil, err
	}
	screen.EnableFocus()
	// tcell shows dark colours in reverse video when it has none, so they are dropped first.
	return &terminal{Screen: screen, colourless: os.Getenv("NO_COLOR") != "" || screen.Colors() == 0}, nil
}

// Init has been done by openTerminal, since tview would discard its error.
func (t *terminal) Init() error { return nil }

// Fini restores the terminal. tcell waits for its reader, which may be blocked
// on a full queue of keys, so that queue is emptied meanwhile.
func (t *terminal) Fini() {
	var drain sync.WaitGroup
	done := make(chan struct{})
	if queue, ok := t.Screen.(interface{ EventQ() chan tcell.Event }); ok {
		drain.Go(func() {
			for {
				select {
				case <-queue.EventQ():
				case <-done:
					return
				}
			}
		})
	}
	t.Screen.Fini()
	close(done)
	drain.Wait()
}

// captureMouse takes the wheel, or leaves the mouse to the terminal's own selection.
func (t *terminal) captureMouse(capture bool) {
	if capture == t.mouse {
		return
	}
	if t.mouse = capture; capture {
		t.EnableMouse(tcell.MouseButtonEvents)
	} else {
		t.DisableMouse()
	}
}

// entitle sets the title. tcell has the terminal keep the old one, and put it back.
func (t *terminal) entitle(title string) {
	if title != t.title {
		t.title = title
		t.SetTitle(title)
	}
}

// Clear starts a frame.
func (t *terminal) Clear() {
	t.width, t.height = t.Size()
	if len(t.frame) != t.width*t.height {
		t.frame = make([]cell, t.width*t.height)
	}
	for i := range t.frame {
		t.frame[i] = cell{glyph: " "}
	}
}

func (t *terminal) Put(x, y int, text string, style tcell.Style) (string, int) {
	if text == "" || x < 0 || y < 0 || x >= t.width || y >= t.height {
		return text, 0
	}
	if t.colourless {
		style = style.Foreground(tcell.ColorDefault).Background(tcell.ColorDefault)
	}
	glyph, width := styled.Glyph(text)
	t.frame[y*t.width+x] = cell{glyph, style}
	return text[len(glyph):], width
}

// SetContent is how tview's own primitives draw.
func (t *terminal) SetContent(x, y int, primary rune, combining []rune, style tcell.Style) {
	t.Put(x, y, string(primary)+string(combining), style)
}

// Show ends a frame.
func (t *terminal) Show() {
	for i, c := range t.frame {
		x, y := i%t.width, i/t.width
		if glyph, style, _ := t.Get(x, y); glyph != c.glyph || style != c.style {
			t.Screen.Put(x, y, c.glyph, c.style)
		}
	}
	if t.resized.Swap(false) {
		t.Sync() // the terminal may have moved text into cells that tcell takes to be blank
	}
	t.Screen.Show()
}
