package tui

import (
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
	attached := s.attached[:take(len(s.attached))]
	notices := w.notices.rows(width, s.dismissible)
	notices = notices[:take(len(notices))]
	queue := s.queue[:take(len(s.queue))]

	y := 0
	put := func(p tview.Primitive, rows int) {
		p.SetRect(0, y, width, rows)
		p.Draw(screen)
		y += rows
	}
	rows := func(rows ...styled.Line) {
		drawRows(screen, 0, y, width, rows)
		y += len(rows)
	}
	rule := []styled.Line{styled.Rule(width)}[:rules]
	screen.HideCursor()
	if len(s.welcome) <= free {
		drawRows(screen, gutter.Width(), 0, width-gutter.Width(), s.welcome)
	}
	put(w.transcript, free)
	rows(notices...)
	rows(queue...)
	if prompt != nil {
		put(prompt, asking)
	}
	rows(attached...)
	rows(rule...)
	put(w.composer, composer)
	rows(rule...)
	rows([]styled.Line{s.status.row(width)}[:status]...)
}

func drawRows(screen tcell.Screen, x, y, width int, rows []styled.Line) {
	for i, row := range rows {
		row.Draw(screen, x, y+i, width)
	}
}
