package tui

import (
	"fmt"
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"agent/internal/question"
	"agent/internal/transcript"
	"agent/tui/styled"
)

// refusalRows is the most rows that the reason for a refused answer takes.
const refusalRows = 3

// questionPrompt asks the model's question. The text and the widget scroll
// apart, so that a long question never hides the place to answer it.
type questionPrompt struct {
	*tview.Box
	question *transcript.Question
	text     *styled.Block
	widget   widget
	// refusal says why the last answer was not taken.
	refusal string

	textTop, widgetTop int
	// textRows is how much of the text is in view, and overflows whether that is not all.
	textRows  int
	overflows bool
	// now is the time of the frame.
	now time.Time

	// focusedAt is when the prompt took the focus, and zero while the draft has it.
	// A key from before was meant for the draft.
	focusedAt time.Time
	// parked means that the user has moved to the draft, and will come back by themselves.
	parked bool
	// touched means that the user has begun to answer.
	touched bool
}

func newQuestionPrompt(q *transcript.Question) *questionPrompt {
	p := &questionPrompt{Box: tview.NewBox(), question: q}
	p.text = styled.NewBlock(styled.New(strings.TrimSpace(q.Question), styled.Bold).Wrap)
	switch q.Format {
	case transcript.ConfirmFormat:
		p.widget = &yesNo{}
	case transcript.SelectFormat:
		p.widget = &menu{options: q.Options}
	case transcript.FormFormat:
		p.widget = newForm(question.Fields(*q))
	case transcript.ExternalFormat:
		p.widget = &externalLink{url: q.URL}
	default:
		p.widget = newInput("", "Your answer", func(text string) any { return text })
	}
	return p
}

func (p *questionPrompt) focused() bool { return p != nil && !p.focusedAt.IsZero() }

// blur leaves the focus to the draft. What was chosen is forgotten, so the Enter
// that ends a sentence can never answer.
func (p *questionPrompt) blur() {
	p.focusedAt = time.Time{}
	if c, ok := p.widget.(chooser); ok {
		c.forget()
	}
}

func (p *questionPrompt) refuse(reason string) {
	p.refusal = reason
	if f, ok := p.widget.(*form); ok {
		f.blame(reason)
	}
}

func (p *questionPrompt) scroll(n int)       { p.textTop += n }
func (p *questionPrompt) page(direction int) { p.scroll(direction * max(p.textRows-1, 1)) }

func (p *questionPrompt) accent() tcell.Style {
	if p.focused() {
		return styled.Cyan
	}
	return styled.Dim
}

func (p *questionPrompt) title() styled.Line {
	title := styled.New("Question", p.accent().Bold(true))
	if at := p.question.TimeoutAt; !at.IsZero() {
		title = title.Add(" · "+clock(at.Sub(p.now)+time.Second-1)+" left", styled.Yellow)
	}
	return title
}

func (p *questionPrompt) hint() styled.Line {
	switch {
	case p.parked:
		return styled.New("F6 to answer", styled.Yellow)
	case !p.focused():
		return styled.New("Pause typing, or press F6, to answer", styled.Yellow)
	}
	keys := p.widget.hint() + " · Enter to answer"
	switch w := p.widget.(type) {
	case *externalLink:
		keys = "Enter to open"
	case *form:
		if !w.onButton() {
			keys = w.hint()
		}
	}
	return styled.New(keys+" · F6 to your draft", styled.Dim)
}

// footer is the rows under the widget.
func (p *questionPrompt) footer(width int) (rows []styled.Line) {
	if p.refusal != "" {
		rows = styled.New("✗ "+inline(p.refusal), styled.Red).Wrap(width)
	}
	return append(rows[:min(len(rows), refusalRows)], p.hint().Clip(width))
}

// inner is the width beside the bar.
func (*questionPrompt) inner(width int) int { return max(width-gutter.Width()-1, 1) }

// frameHeight counts the title, a row under the text and under the widget, and the footer.
func (p *questionPrompt) frameHeight(inner int) int { return 3 + len(p.footer(inner)) }

// height is how many rows would show everything, up to limit.
func (p *questionPrompt) height(width, limit int) int {
	inner := p.inner(width)
	return min(p.frameHeight(inner)+len(p.text.Rows(inner))+len(p.widget.layOut(inner, p.focused()).rows), limit)
}

func (p *questionPrompt) Draw(screen tcell.Screen) {
	x, y, width, height := p.GetRect()
	inner := p.inner(width)
	text, l := p.text.Rows(inner), p.widget.layOut(inner, p.focused())
	room := max(height-p.frameHeight(inner), 2)
	widgetRows := min(len(l.rows), max(room-len(text), room/2))
	p.textRows = min(len(text), room-widgetRows)
	p.overflows = p.textRows < len(text)
	p.textTop = max(min(p.textTop, len(text)-p.textRows), 0)
	p.widgetTop = max(min(max(p.widgetTop, l.to-widgetRows), l.from, len(l.rows)-widgetRows), 0)

	rows := append([]styled.Line{p.title().Clip(inner)}, text[p.textTop:][:p.textRows]...)
	rows = append(rows, hiddenRows(p.textTop, len(text)-p.textTop-p.textRows, " · PgUp/PgDn to scroll"))
	if c := l.cursor; c != nil && p.focused() && c.Y >= p.widgetTop && c.Y < p.widgetTop+widgetRows {
		screen.ShowCursor(x+gutter.Width()+c.X, y+len(rows)+c.Y-p.widgetTop)
	}
	rows = append(rows, l.rows[p.widgetTop:][:widgetRows]...)
	rows = append(rows, hiddenRows(p.widgetTop, len(l.rows)-p.widgetTop-widgetRows, ""))
	rows = append(rows, p.footer(inner)...)
	bar := styled.New("┃ ", p.accent())
	drawRows(screen, x, y, width, styled.Hang(bar, bar, rows[:min(len(rows), height)]))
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
