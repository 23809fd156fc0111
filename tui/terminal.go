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
	// rows is the frame. Each ends after its last cell that this frame or the one before has drawn.
	rows  []frameRow
	title string
	// focused is true only if the terminal has said so, which not all do.
	focused atomic.Bool
	// resized is true from a resize until the next frame.
	resized atomic.Bool
	// reported is the latest size that tcell has given. It belongs to PollEvent's caller.
	reported [2]int
	// pastes has the text of each paste that is on its way, by the key that stands for it.
	pastes sync.Map
}

type frameRow struct {
	cells []cell
	// drawn is how many of cells this frame has reached.
	drawn int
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
	width, height := screen.Size()
	// tcell shows dark colours in reverse video when it has none, so they are dropped first.
	colourless := os.Getenv("NO_COLOR") != "" || screen.Colors() == 0
	return &terminal{Screen: screen, colourless: colourless, reported: [2]int{width, height}}, nil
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
	if width, height := t.Size(); width != t.width || height != t.height {
		t.width, t.height, t.rows = width, height, make([]frameRow, height)
		t.Screen.Clear()
	}
	for y := range t.rows {
		r := &t.rows[y]
		r.drawn = 0
		for x := range r.cells {
			r.cells[x] = cell{glyph: " "}
		}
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
	r := &t.rows[y]
	for len(r.cells) <= x {
		r.cells = append(r.cells, cell{glyph: " "})
	}
	r.cells[x], r.drawn = cell{glyph, style}, max(r.drawn, x+1)
	return text[len(glyph):], width
}

// SetContent is how tview's own primitives draw.
func (t *terminal) SetContent(x, y int, primary rune, combining []rune, style tcell.Style) {
	t.Put(x, y, string(primary)+string(combining), style)
}

// Show ends a frame.
func (t *terminal) Show() {
	for y, r := range t.rows {
		for x, c := range r.cells {
			if glyph, style, _ := t.Get(x, y); glyph != c.glyph || style != c.style {
				// A glyph is a slice of its text, all of which tcell would keep for as long as
				// the cell stays. Unlike strings.Clone, this copies one byte without allocating.
				t.Screen.Put(x, y, string([]byte(c.glyph)), c.style)
			}
		}
		t.rows[y].cells = r.cells[:r.drawn]
	}
	if t.resized.Swap(false) {
		t.Sync() // the terminal may have moved text into cells that tcell takes to be blank
	}
	t.Screen.Show()
}
