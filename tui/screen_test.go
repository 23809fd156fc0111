package tui

import (
	"strings"
	"sync"

	"github.com/gdamore/tcell/v2"
)

// picture is a frame as the user sees it.
type picture struct {
	rows     []string
	coloured bool
	mouse    bool
	// frames and cells count what has been sent to the terminal so far.
	frames, cells int
	restored      bool
	title         string
	bells         int
	// draft is the one that was saved when the frame was drawn.
	draft string
}

func (p picture) String() string { return strings.Join(p.rows, "\n") }

// testScreen is tcell's simulation, with a picture that any goroutine may look at.
type testScreen struct {
	tcell.SimulationScreen
	width, height int
	savedDraft    func() string
	finished      sync.Once

	mu      sync.Mutex
	latest  picture
	changed chan struct{}
}

func newTestScreen(width, height int, savedDraft func() string) *testScreen {
	return &testScreen{
		SimulationScreen: tcell.NewSimulationScreen(""), width: width, height: height,
		savedDraft: savedDraft, changed: make(chan struct{}),
	}
}

func (s *testScreen) look() (picture, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.latest, s.changed
}

func (s *testScreen) update(change func(*picture)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.latest)
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *testScreen) Init() error {
	err := s.SimulationScreen.Init()
	s.SetSize(s.width, s.height)
	return err
}

func (s *testScreen) Fini() {
	s.finished.Do(s.SimulationScreen.Fini) // as a real screen does
	s.update(func(p *picture) { p.restored = true })
}

func (s *testScreen) EnableMouse(...tcell.MouseFlags) { s.update(func(p *picture) { p.mouse = true }) }
func (s *testScreen) DisableMouse()                   { s.update(func(p *picture) { p.mouse = false }) }

func (s *testScreen) Put(x, y int, text string, style tcell.Style) (string, int) {
	s.mu.Lock()
	s.latest.cells++
	s.mu.Unlock()
	return s.SimulationScreen.Put(x, y, text, style)
}

func (s *testScreen) Show() {
	width, height := s.Size()
	rows, coloured := make([]string, height), false
	for y := range rows {
		var row strings.Builder
		for x := 0; x < width; {
			glyph, style, columns := s.Get(x, y)
			colour, _, _ := style.Decompose()
			row.WriteString(glyph)
			// A cell has no width once a resize has taken it away.
			x, coloured = x+max(columns, 1), coloured || colour != tcell.ColorDefault
		}
		rows[y] = strings.TrimRight(row.String(), " ")
	}
	draft := s.savedDraft()
	s.update(func(p *picture) { p.rows, p.coloured, p.draft, p.frames = rows, coloured, draft, p.frames+1 })
}
