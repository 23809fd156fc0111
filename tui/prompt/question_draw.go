package prompt

import (
	"fmt"
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/internal/question"
	"agent/internal/transcript"
	"agent/tui/styled"
)

// refusalRows is the most rows that the reason for a refused answer takes.
const refusalRows = 3

// questionView is how a question looks. The text and the widget scroll
// separately, so that a long question never hides the place to answer it.
type questionView struct {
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
}

func newQuestionView(q *transcript.Question) questionView {
	v := questionView{question: q}
	v.text = styled.NewBlock(styled.New(strings.TrimSpace(q.Question), styled.Bold).Wrap)
	switch q.Format {
	case transcript.ConfirmFormat:
		v.widget = &yesNo{}
	case transcript.SelectFormat:
		v.widget = &menu{options: q.Options}
	case transcript.FormFormat:
		v.widget = newForm(question.Fields(*q))
	case transcript.ExternalFormat:
		v.widget = &externalLink{url: q.URL}
	default:
		v.widget = newInput("", "Your answer", func(text string) any { return text })
	}
	return v
}

func (v *questionView) focused() bool { return !v.focusedAt.IsZero() }

func (v *questionView) scroll(n int)       { v.textTop += n }
func (v *questionView) page(direction int) { v.scroll(direction * max(v.textRows-1, 1)) }

func (v *questionView) accent() tcell.Style {
	if v.focused() {
		return styled.Cyan
	}
	return styled.Dim
}

func (v *questionView) title() styled.Line {
	title := styled.New("Question", v.accent().Bold(true))
	if at := v.question.TimeoutAt; !at.IsZero() {
		title = title.Add(" · "+styled.Clock(at.Sub(v.now)+time.Second-1)+" left", styled.Yellow)
	}
	return title
}

func (v *questionView) hint() styled.Line {
	switch {
	case v.parked:
		return styled.New("F6 to answer", styled.Yellow)
	case !v.focused():
		return styled.New("Pause typing, or press F6, to answer", styled.Yellow)
	}
	keys := v.widget.hint() + " · Enter to answer"
	switch w := v.widget.(type) {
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
func (v *questionView) footer(width int) (rows []styled.Line) {
	if v.refusal != "" {
		rows = styled.New("✗ "+styled.Inline(v.refusal), styled.Red).Wrap(width)
	}
	return append(rows[:min(len(rows), refusalRows)], v.hint().Clip(width))
}

// inner is the width beside the bar.
func (*questionView) inner(width int) int { return max(width-styled.Gutter.Width()-1, 1) }

// frameHeight counts the title, a row under the text and under the widget, and the footer.
func (v *questionView) frameHeight(inner int) int { return 3 + len(v.footer(inner)) }

func (v *questionView) height(width, limit int) int {
	inner := v.inner(width)
	return min(v.frameHeight(inner)+len(v.text.Rows(inner))+len(v.widget.layOut(inner, v.focused()).rows), limit)
}

func (v *questionView) draw(screen tcell.Screen, at styled.Area) (overflows bool) {
	inner := v.inner(at.Width)
	text, l := v.text.Rows(inner), v.widget.layOut(inner, v.focused())
	room := max(at.Height-v.frameHeight(inner), 2)
	widgetRows := min(len(l.rows), max(room-len(text), room/2))
	v.textRows = min(len(text), room-widgetRows)
	v.textTop = max(min(v.textTop, len(text)-v.textRows), 0)
	v.widgetTop = max(min(max(v.widgetTop, l.to-widgetRows), l.from, len(l.rows)-widgetRows), 0)

	rows := append([]styled.Line{v.title().Clip(inner)}, text[v.textTop:][:v.textRows]...)
	rows = append(rows, hiddenRows(v.textTop, len(text)-v.textTop-v.textRows, " · PgUp/PgDn to scroll"))
	if c := l.cursor; c != nil && v.focused() && c.Y >= v.widgetTop && c.Y < v.widgetTop+widgetRows {
		screen.ShowCursor(styled.Gutter.Width()+c.X, at.Y+len(rows)+c.Y-v.widgetTop)
	}
	rows = append(rows, l.rows[v.widgetTop:][:widgetRows]...)
	rows = append(rows, hiddenRows(v.widgetTop, len(l.rows)-v.widgetTop-widgetRows, ""))
	drawBeside(screen, at, styled.New("┃ ", v.accent()), append(rows, v.footer(inner)...))
	return v.textRows < len(text)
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
