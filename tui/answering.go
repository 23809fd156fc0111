package tui

import (
	"context"
	"encoding/json"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/tui/styled"
)

// questionArmedAt is when the question may take the focus. Unlike an approval it
// takes letters, so a draft in progress is given time for thought.
func (c *controller) questionArmedAt() time.Time {
	at := c.arming.armedAt()
	if thought := c.arming.typed.Add(thinkingPause); c.composer.text != "" && thought.After(at) {
		return thought
	}
	return at
}

// offerFocus is called for each frame, so the focus never moves unseen.
func (c *controller) offerFocus(now time.Time) {
	p := c.question
	if p.now = now; !p.focused() && !p.parked && !now.Before(c.questionArmedAt()) {
		p.focusedAt = now
	}
}

// switchFocus moves between the question and the draft.
func (c *controller) switchFocus(now time.Time) {
	p := c.question
	if p.parked = p.focused(); p.parked {
		p.blur()
	} else {
		p.focusedAt = now
	}
}

// questionKey takes the keys that work the prompt, while that has the focus.
func (c *controller) questionKey(key *tcell.EventKey) bool {
	p := c.question
	if !p.focused() || key.When().Before(p.focusedAt) || key.Key() == tcell.KeyEsc {
		return false
	}
	_, isForm := p.widget.(*form)
	switch {
	case (isForm || !isEnter(key)) && p.widget.key(key):
		p.touched = true
	case isEnter(key):
		c.answer()
	default:
		return key.Key() != tcell.KeyRune // a sentence goes to the draft whole
	}
	return true
}

func (c *controller) answer() {
	p := c.question
	if link, ok := p.widget.(*externalLink); ok {
		c.openLink(p, link)
		return
	}
	value := p.widget.value()
	if value == nil {
		p.refuse("There is no answer yet")
		return
	}
	if err := c.sendAnswer(p.question, encode(value)); err != nil && !wire.Is(err, wire.Conflict) {
		p.refuse(err.Error())
		return
	}
	c.answered, p.touched = p.question.ID, false
	c.choosePrompt()
}

func (c *controller) sendAnswer(q *transcript.Question, answer json.RawMessage) error {
	if q == c.otherQuestion.request {
		return c.host.Answer(c.ctx, c.otherQuestion.sessionID, wire.Reply{QuestionID: q.ID, Answer: answer, Source: transcript.FromTerminal})
	}
	return c.session.Answer(q.ID, answer)
}

// openLink asks the companion off the event loop, since it may start a browser.
func (c *controller) openLink(p *questionPrompt, link *externalLink) {
	if c.arming.answered = time.Now(); c.showing {
		return
	}
	c.showing = true
	c.spawn(func(context.Context) {
		lines, err := c.companion.OpenQuestion(*p.question)
		c.post(func() {
			switch c.showing = false; {
			case c.question != p:
			case err != nil:
				p.refuse(err.Error())
			default:
				p.refusal, link.opened = "", true
				c.notices.replace(styled.Dim, lines)
			}
		})
	})
}

// closeQuestion takes the prompt away, and keeps the keys that were on their way
// to it from the draft and from the next prompt.
func (c *controller) closeQuestion() {
	p := c.question
	c.question = nil
	if link, ok := p.widget.(*externalLink); ok && link.opened {
		c.notices = notices{} // the link works no more
	}
	if !p.focused() {
		return
	}
	if c.arming.answered = time.Now(); !p.touched {
		return
	}
	var text string
	if in, ok := p.widget.(*input); ok {
		text = in.text
	}
	c.cutOff("question", text)
}

// cutOff follows a prompt that has closed under the user's hands, and keeps their text.
func (c *controller) cutOff(what, text string) {
	if c.arming.cutOff = time.Now(); text != "" {
		c.composer.killed = text
		c.notices.say(styled.Dim, "The "+what+" has closed. Ctrl+Y puts what you had typed in the draft.")
	}
}
