package prompt

import (
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/tui/edit"
)

// questionDialog asks the model's question. Unlike an approval it takes letters,
// so at any time either it or the draft has the focus.
type questionDialog struct {
	questionView
	panel *Panel
	guard *Guard
	// touched means that the user has begun to answer.
	touched bool
}

func newQuestion(p *Panel) *questionDialog {
	q := &questionDialog{questionView: newQuestionView(p.request.Question), panel: p, guard: p.options.Guard}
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

func (q *questionDialog) paste(text string) bool {
	taken := q.focused() && q.widget.paste(text)
	q.touched = q.touched || taken
	return taken
}

func (q *questionDialog) answer() {
	if link, ok := q.widget.(*externalLink); ok {
		q.openLink(link)
	} else if value := q.widget.value(); value == nil {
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

func (q *questionDialog) openLink(link *externalLink) {
	q.guard.answered = time.Now()
	q.panel.options.Responder.OpenLink(*q.question, func(lines []string, err error) {
		switch {
		case q.panel.dialog != q:
		case err != nil:
			q.refuse(err.Error())
		default:
			q.refusal, link.opened = "", true
			q.panel.options.Send(LinkOpened{lines})
		}
	})
}

// close keeps the keys that were on their way to the question from reaching the draft or the next prompt.
func (q *questionDialog) close(answeredHere bool) {
	if link, ok := q.widget.(*externalLink); ok && link.opened {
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
