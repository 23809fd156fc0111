package tui

import (
	"slices"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"agent/internal/transcript"
	"agent/tui/styled"
)

// window is the parts of the screen, and how they share its rows.
type window struct {
	transcript *transcriptView
	notices    notices
	composer   *composer
	// At most one of these is set.
	approval *approvalPrompt
	question *questionPrompt
	// sheets are in the transcript's place, the last one uppermost.
	sheets []sheet
	// attended is the prompt to which Tab has moved the keys from a sheet.
	attended prompt
}

// prompt is an approval or a question.
type prompt interface {
	tview.Primitive
	height(width, limit int) int
}

// prompt is nil while nothing is asked.
func (w *window) prompt() prompt {
	switch {
	case w.approval != nil:
		return w.approval
	case w.question != nil:
		return w.question
	default:
		return nil
	}
}

func newWindow(fold *transcript.Fold) window {
	return window{transcript: newTranscriptView(fold), composer: &composer{Box: tview.NewBox()}}
}

// scenery is what a frame shows that has no state of its own.
type scenery struct {
	welcome     []styled.Line // in the place of the transcript
	held        styled.Line   // in the place of the prompt
	menu        *list
	queue       []styled.Line
	attached    []styled.Line
	status      status
	dismissible bool
}

// draw gives out rows in order of need, and the transcript gets what is left.
func (w *window) draw(screen tcell.Screen, s scenery) {
	width, free := screen.Size()
	height := free
	take := func(wanted int) int {
		taken := max(min(wanted, free), 0)
		free -= taken
		return taken
	}
	prompt := w.prompt()
	var held []styled.Line
	if s.held != nil {
		prompt, held = nil, []styled.Line{s.held.Clip(width - 1)}
	}
	if w.inSheet() {
		below := slices.Concat(w.notices.rows(width, false), held, []styled.Line{s.status.row(width)})
		below = below[max(len(below)-height/2, 0):]
		screen.HideCursor()
		drawSheet(screen, w.sheet(), width, height-len(below), true)
		drawRows(screen, 0, height-len(below), width, below)
		return
	}
	composer, status, asking := take(1), take(1), 0
	rules := 0
	if height >= 12 {
		rules = take(2) / 2
	}
	composerLimit := height / 3
	if prompt != nil {
		composerLimit = min(composerLimit, 3)
	}
	composer += take(min(w.composer.height(width), composerLimit) - 1)
	if prompt != nil {
		// A tall screen keeps a few rows of the conversation that led here.
		asking = take(prompt.height(width, max(free-height/6, min(free, 12))))
	}
	held = held[:take(len(held))]
	var menu []styled.Line
	if s.menu != nil {
		menu = s.menu.rows(width-1, take(min(len(s.menu.items), menuRows)))
	}
	attached := s.attached[:take(len(s.attached))]
	notices := w.notices.rows(width, s.dismissible)
	notices = notices[:take(len(notices))]
	queue := s.queue[:take(len(s.queue))]

	y := 0
	put := func(p tview.Primitive, rows int) {
		drawAt(screen, p, y, width, rows)
		y += rows
	}
	rows := func(rows ...styled.Line) {
		drawRows(screen, 0, y, width, rows)
		y += len(rows)
	}
	rule := []styled.Line{styled.Rule(width)}[:rules]
	screen.HideCursor()
	if sheet := w.sheet(); sheet != nil {
		drawSheet(screen, sheet, width, free, false)
		y = free
	} else {
		if len(s.welcome) <= free {
			drawRows(screen, gutter.Width(), 0, width-gutter.Width(), s.welcome)
		}
		put(w.transcript, free)
	}
	rows(notices...)
	rows(queue...)
	if prompt != nil {
		put(prompt, asking)
	}
	rows(held...)
	rows(attached...)
	rows(menu...)
	if rules > 0 && s.status.activity != nil {
		rows(titledRule(s.status.activity, width))
		s.status.activity = nil
	} else {
		rows(rule...)
	}
	put(w.composer, composer)
	rows(rule...)
	rows([]styled.Line{s.status.row(width)}[:status]...)
}

func drawAt(screen tcell.Screen, p tview.Primitive, y, width, height int) {
	p.SetRect(0, y, width, height)
	p.Draw(screen)
}

// drawRight ends a row one column before the edge.
func drawRight(screen tcell.Screen, y, width int, row styled.Line) {
	indent := max(width-row.Width()-1, 0)
	row.Draw(screen, indent, y, width-indent)
}

func drawRows(screen tcell.Screen, x, y, width int, rows []styled.Line) {
	for i, row := range rows {
		row.Draw(screen, x, y+i, width)
	}
}
