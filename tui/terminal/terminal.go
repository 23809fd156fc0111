// Package terminal is the user's terminal as a device: its screen, keyboard, title, bell and clipboard.
//
// It wraps tcell and makes up for what that lacks. A frame sends only the cells that changed.
// A paste arrives as one event, Escs that arrive together stay separate keys, and shortcuts
// work on any keyboard layout. The package knows nothing of sessions or of what is drawn.
package terminal

import (
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gdamore/tcell/v2"

	"agent/tui/styled"
)

// Terminal is the screen that tview draws on. tview clears the screen before each frame,
// which would make tcell send every cell again, so a frame is collected here
// and only its differences are passed on.
type Terminal struct {
	tcell.Screen
	// onLost is called when the terminal can no longer be read.
	onLost func()

	colourless    bool
	mouse         bool
	width, height int
	// rows is the frame. Each row ends after its last cell that this frame or the one before has drawn.
	rows  []frameRow
	title string
	// focused is true only if the terminal has said so, which not all do.
	focused atomic.Bool
	// resized is true from a resize until the next frame.
	resized atomic.Bool
	// reported is the latest size that tcell has given. Only the goroutine that calls PollEvent uses it.
	reported [2]int
	// pastes maps the placeholder key that PollEvent returned for a paste to the pasted text.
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

// Open takes over the terminal or, if it is not nil, the given screen. The caller must
// call Fini. onLost is called if the terminal goes away, as when its window is closed.
func Open(screen tcell.Screen, onLost func()) (*Terminal, error) {
	if screen == nil {
		var err error
		screen, err = newScreen()
		if err != nil {
			return nil, err
		}
	}
	if err := screen.Init(); err != nil {
		return nil, err
	}
	screen.EnableFocus()
	width, height := screen.Size()
	// tcell shows dark colours in reverse video on a terminal without colours, so Put drops colours first.
	colourless := os.Getenv("NO_COLOR") != "" || screen.Colors() == 0
	return &Terminal{Screen: screen, onLost: onLost, colourless: colourless, reported: [2]int{width, height}}, nil
}

// Init does nothing. Open has initialised the screen already, because tview would discard the error.
func (t *Terminal) Init() error { return nil }

// Fini restores the terminal. tcell waits for its reader, which may be blocked
// on a full queue of keys, so that queue is emptied meanwhile.
func (t *Terminal) Fini() {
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

// CaptureMouse asks for clicks and the wheel, or leaves the mouse to the terminal's own selection.
func (t *Terminal) CaptureMouse(capture bool) {
	if capture == t.mouse {
		return
	}
	t.mouse = capture
	if capture {
		t.EnableMouse(tcell.MouseButtonEvents)
	} else {
		t.DisableMouse()
	}
}

// SetTitle sets the window's title if it has changed. tcell restores the original title on exit.
func (t *Terminal) SetTitle(title string) {
	if title != t.title {
		t.title = title
		t.Screen.SetTitle(title)
	}
}

// Clear starts a frame.
func (t *Terminal) Clear() {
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

// Put adds the first glyph of text to the frame, and returns the rest and the glyph's width.
func (t *Terminal) Put(x, y int, text string, style tcell.Style) (string, int) {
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

// Show ends a frame, and sends the cells that differ from those on the screen.
func (t *Terminal) Show() {
	for y, r := range t.rows {
		for x, c := range r.cells {
			if glyph, style, _ := t.Get(x, y); glyph != c.glyph || style != c.style {
				// A glyph is a slice of a longer text, which tcell would keep alive for as long as the
				// cell stays, so it is copied. Unlike strings.Clone, this form does not allocate for one byte.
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

// fallbackTerm is assumed when this system has no terminfo entry for $TERM. Every newer terminal can emulate it.
const fallbackTerm = "xterm-256color"

// newScreen returns a tcell screen. Where there is a terminal device, it is read through an inputFilter.
func newScreen() (tcell.Screen, error) {
	assumeUTF8()
	if device, err := tcell.NewDevTty(); err == nil {
		if screen, err := screenOn(&inputFilter{Tty: device}); err == nil {
			return screen, nil
		}
		_ = device.Close()
	}
	return tcell.NewScreen()
}

func screenOn(tty tcell.Tty) (tcell.Screen, error) {
	screen, err := tcell.NewTerminfoScreenFromTty(tty)
	if err == nil || os.Getenv("TERM") == "dumb" { // "dumb" means that the cursor cannot be moved
		return screen, err
	}
	info, err := tcell.LookupTerminfo(fallbackTerm)
	if err != nil {
		return nil, err
	}
	return tcell.NewTerminfoScreenFromTtyTerminfo(tty, info)
}

// assumeUTF8 has tcell use UTF-8 whatever the locale says. Terminals use UTF-8, while
// a container or an SSH login often has the locale C, or one with a charset that tcell lacks.
func assumeUTF8() {
	utf8 := tcell.GetEncoding("UTF-8")
	tcell.RegisterEncoding("US-ASCII", utf8) // tcell's name for the charset of C and POSIX
	for _, name := range []string{"LC_ALL", "LC_CTYPE", "LANG"} {
		locale, _, _ := strings.Cut(os.Getenv(name), "@")
		if _, charset, named := strings.Cut(locale, "."); named {
			tcell.RegisterEncoding(charset, utf8)
		}
	}
}

// Getenv returns the value of a variable in environ, or "".
func Getenv(environ []string, name string) (value string) {
	for _, entry := range environ {
		if rest, is := strings.CutPrefix(entry, name+"="); is {
			value = strings.TrimSpace(rest)
		}
	}
	return value
}
