package prompt

import (
	"fmt"
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/internal/question"
	"agent/internal/transcript"
	"agent/tui/edit"
	"agent/tui/styled"
)

// questionDialog asks the model's question. Unlike an approval it takes letters,
// so at any time either it or the draft has the focus. The text and the widget
// scroll separately, so that a long question never hides the place to answer it.
type questionDialog struct {
	panel    *Panel
	guard    *Guard
	question *transcript.Question
	text     *styled.Block
	widget   widget
	// refusal says why the last answer was not accepted.
	refusal string

	textTop, widgetTop int
	// textRows is how many rows of the text are in view.
	textRows int
	// now is the time of the frame.
	now time.Time

	// focusedAt is when the prompt took the focus, and zero while the draft has it.
	// An earlier key was meant for the draft.
	focusedAt time.Time
	// parked means that the user has moved to the draft, so the question does not take the focus back by itself.
	parked bool
	// touched means that the user has begun to answer.
	touched bool
	// linkShown means that the question's link has been opened, and is shown in a notice.
	linkShown bool
}

func newQuestion(p *Panel) *questionDialog {
	asked := p.request.Question
	q := &questionDialog{panel: p, guard: p.options.Guard, question: asked}
	q.text = styled.NewBlock(styled.New(strings.TrimSpace(asked.Question), styled.Bold).Wrap)
	switch asked.Format {
	case transcript.ConfirmFormat:
		q.widget = &yesNo{}
	case transcript.SelectFormat:
		q.widget = &menu{options: asked.Options}
	case transcript.FormFormat:
		q.widget = newForm(question.Fields(*asked))
	case transcript.ExternalFormat:
		q.widget = &externalLink{url: asked.URL}
	default:
		q.widget = &input{edit.Field{Placeholder: "Your answer"}, func(text string) any { return text }}
	}
	if f, isForm := q.widget.(*form); asked.Server != "" && isForm {
		f.refusals = refusals()
	} else if asked.Server != "" {
		q.widget = newActionRow(*asked)
	}
	if p.options.State().HasDraft {
		q.blur()
	}
	return q
}

// armedAt is when the question may take the focus. A draft in progress is given time for thought.
func (q *questionDialog) armedAt() time.Time {
	at := q.guard.armedAt()
	if thought := q.guard.typed.Add(ThinkingPause); q.panel.options.State().HasDraft && thought.After(at) {
		return thought
	}
	return at
}

func (q *questionDialog) prepare(now time.Time) bool {
	q.now = now
	if !q.focused() && !q.parked && !now.Before(q.armedAt()) {
		q.focusedAt = now
	}
	return !q.focused()
}

func (q *questionDialog) focus(now time.Time) { q.parked, q.focusedAt = false, now }

// blur leaves the focus to the draft. Any choice is cleared, so the Enter that ends a sentence can never answer.
func (q *questionDialog) blur() {
	q.focusedAt = time.Time{}
	if c, ok := q.widget.(chooser); ok {
		c.clearChoice()
	}
}

func (q *questionDialog) hold() string {
	q.blur()
	return q.question.Question
}

func (q *questionDialog) key(key *tcell.EventKey) bool {
	if !q.focused() || key.When().Before(q.focusedAt) || key.Key() == tcell.KeyEsc {
		return false
	}
	_, isForm := q.widget.(*form)
	switch {
	case (isForm || !edit.IsEnter(key)) && q.widget.key(key):
		q.touched = true
	case edit.IsEnter(key):
		q.answer()
	default:
		return key.Key() != tcell.KeyRune // A letter that the widget cannot use starts a sentence in the draft.
	}
	return true
}

func (q *questionDialog) answer() {
	if link, ok := q.widget.(*externalLink); ok {
		q.openLink(func() { link.opened = true })
	} else if value := q.widget.value(); value == (openAction{}) {
		q.openLink(func() { q.widget.(*actionRow).at = 1 }) // The next button is Done.
	} else if value == nil {
		q.refuse("There is no answer yet")
	} else if err := q.panel.options.Responder.Answer(q.panel.request, encode(value)); err != nil {
		q.refuse(err.Error())
	} else {
		q.panel.answered()
	}
}

// refuse shows why an answer was not accepted.
func (q *questionDialog) refuse(reason string) {
	q.refusal = reason
	if f, ok := q.widget.(*form); ok {
		f.moveToInvalidField(reason)
	}
}

// openLink opens the question's link, and calls opened if that has worked.
func (q *questionDialog) openLink(opened func()) {
	q.guard.answered = time.Now()
	q.panel.options.Responder.OpenLink(*q.question, func(lines []string, err error) {
		switch {
		case q.panel.dialog != q:
		case err != nil:
			q.refuse(err.Error())
		default:
			q.refusal, q.linkShown = "", true
			opened()
			q.panel.options.Send(LinkOpened{lines})
		}
	})
}

// close keeps the keys that were on their way to the question from reaching the draft or the next prompt.
func (q *questionDialog) close(answeredHere bool) {
	if q.linkShown {
		q.panel.options.Send(LinkExpired{})
	}
	if !q.focused() {
		return
	}
	q.guard.answered = time.Now()
	if q.touched && !answeredHere {
		var text string
		if in, ok := q.widget.(*input); ok {
			text = in.Text()
		}
		q.panel.abandon("question", text)
	}
}

func (q *questionDialog) focused() bool { return !q.focusedAt.IsZero() }

func (q *questionDialog) scroll(n int)       { q.textTop += n }
func (q *questionDialog) page(direction int) { q.scroll(direction * max(q.textRows-1, 1)) }

func (q *questionDialog) accent() tcell.Style {
	if q.focused() {
		return styled.Cyan
	}
	return styled.Dim
}

func (q *questionDialog) title() styled.Line {
	title := styled.New("Question", q.accent().Bold(true))
	if at := q.question.TimeoutAt; !at.IsZero() {
		title = title.Add(" · "+styled.Clock(at.Sub(q.now)+time.Second-1)+" left", styled.Yellow)
	}
	return title
}

func (q *questionDialog) hint() styled.Line {
	switch {
	case q.parked:
		return styled.New("F6 to answer", styled.Yellow)
	case !q.focused():
		return styled.New("Pause typing, or press F6, to answer", styled.Yellow)
	}
	keys := q.widget.hint() + " · Enter to answer"
	switch w := q.widget.(type) {
	case *externalLink:
		keys = "Enter to open"
	case *form:
		if !w.onButton() {
			keys = w.hint()
		}
	}
	return styled.New(keys+" · F6 to your draft", styled.Dim)
}

// footer returns the rows under the widget.
func (q *questionDialog) footer(width int) []styled.Line {
	return append(refusalLines(q.refusal, width), q.hint().Clip(width))
}

// inner is the width beside the bar.
func (*questionDialog) inner(width int) int { return max(width-styled.Gutter.Width()-1, 1) }

// frameHeight counts the title, a row under the text and under the widget, and the footer.
func (q *questionDialog) frameHeight(inner int) int { return 3 + len(q.footer(inner)) }

func (q *questionDialog) height(width, limit int) int {
	inner := q.inner(width)
	return min(q.frameHeight(inner)+len(q.text.Rows(inner))+len(q.widget.layOut(inner, q.focused()).rows), limit)
}

func (q *questionDialog) draw(screen tcell.Screen, at styled.Area) (overflows bool) {
	inner := q.inner(at.Width)
	text, l := q.text.Rows(inner), q.widget.layOut(inner, q.focused())
	room := max(at.Height-q.frameHeight(inner), 2)
	widgetRows := min(len(l.rows), max(room-len(text), room/2))
	q.textRows = min(len(text), room-widgetRows)
	q.textTop = max(min(q.textTop, len(text)-q.textRows), 0)
	q.widgetTop = max(min(max(q.widgetTop, l.to-widgetRows), l.from, len(l.rows)-widgetRows), 0)

	rows := append([]styled.Line{q.title().Clip(inner)}, text[q.textTop:][:q.textRows]...)
	rows = append(rows, hiddenRows(q.textTop, len(text)-q.textTop-q.textRows, " · PgUp/PgDn to scroll"))
	if c := l.cursor; c != nil && q.focused() && c.Y >= q.widgetTop && c.Y < q.widgetTop+widgetRows {
		screen.ShowCursor(styled.Gutter.Width()+c.X, at.Y+len(rows)+c.Y-q.widgetTop)
	}
	rows = append(rows, l.rows[q.widgetTop:][:widgetRows]...)
	rows = append(rows, hiddenRows(q.widgetTop, len(l.rows)-q.widgetTop-widgetRows, ""))
	drawBeside(screen, at, styled.New("┃ ", q.accent()), append(rows, q.footer(inner)...))
	return q.textRows < len(text)
}

// hiddenRows says how much of a pane is out of view, and is blank if nothing is.
func hiddenRows(above, below int, keys string) styled.Line {
	var parts []string
	if above > 0 {
		parts = append(parts, fmt.Sprintf("↑ %d more", above))
	}
	if below > 0 {
		parts = append(parts, fmt.Sprintf("↓ %d more", below))
	}
	if len(parts) == 0 {
		return nil
	}
	return styled.New(strings.Join(parts, " · "), styled.Yellow).Add(keys, styled.Dim)
}
