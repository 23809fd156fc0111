package tui

import (
	"context"
	"time"

	"github.com/gdamore/tcell/v2"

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
	if err := c.session.Answer(p.question.ID, encode(value)); err != nil && !wire.Is(err, wire.Conflict) {
		p.refuse(err.Error())
		return
	}
	c.answered, p.touched = p.question.ID, false
	c.choosePrompt()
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
	c.arming.cutOff = c.arming.answered
	if in, ok := p.widget.(*input); ok && in.text != "" {
		c.composer.killed = in.text
		c.notices.say(styled.Dim, "The question has closed. Ctrl+Y puts what you had typed in the draft.")
	}
}
