package tui

import (
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
)

// behindDraft reports whether the approval must be entered with Tab. Arrows and
// Enter are keys of a draft and of the transcript too, however long the user has paused.
func (c *controller) behindDraft() bool {
	return (c.composer.text != "" || c.browsing) && !c.approval.entered
}

// approvalKey takes the keys that work the prompt, unless the user is typing.
func (c *controller) approvalKey(key *tcell.EventKey) bool {
	p, now := c.approval, key.When()
	if c.arming.typing(now) {
		return key.Key() == tcell.KeyEsc // which is no key of the draft's, and would interrupt
	}
	if key.Key() == tcell.KeyEsc && now.Before(c.arming.denied.Add(repeatGap)) {
		c.interrupt() // as it would, had the next approval not come so soon
		return true
	}
	act := c.approvalAction(key)
	switch {
	case act == nil:
		return false
	case c.arming.repeating(now):
		c.arming.answered = now
	case !p.shownAt.IsZero() && !now.Before(p.shownAt):
		act()
	}
	return true
}

// approvalAction is nil for a key that is not the prompt's. Ctrl+A can allow by itself
// because it means nothing to an empty draft, and so Up must reach the draft for
// whoever recalls a prompt and then goes to its start.
func (c *controller) approvalAction(key *tcell.EventKey) func() {
	switch p, k := c.approval, key.Key(); {
	case k == tcell.KeyEsc:
		return func() {
			if p.request == c.fold.Approval {
				c.arming.denied = key.When()
			}
			c.decide(transcript.Deny, "")
		}
	case c.behindDraft() && k == tcell.KeyTab:
		return func() { p.entered = true }
	case c.behindDraft():
		return nil
	case k == tcell.KeyCtrlA && c.composer.text == "":
		return func() { c.decide(transcript.AllowOnce, "") }
	case isEnter(key) && p.choice() == "":
		return func() { p.explaining = true }
	case isEnter(key):
		return func() { c.decide(p.choice(), "") }
	case k == tcell.KeyLeft:
		return func() { p.moveFocus(-1) }
	case k == tcell.KeyRight, k == tcell.KeyTab:
		return func() { p.moveFocus(1) }
	case k == tcell.KeyUp && key.Modifiers() != tcell.ModAlt && p.scrolled:
		return func() { p.scroll(-1) }
	case k == tcell.KeyDown:
		return func() { p.scroll(1) }
	default:
		return nil
	}
}

// explaining reports whether the field for a denial's message has the keys.
func (c *controller) explaining() bool {
	return c.approval != nil && c.approval.explaining && !c.inSheet()
}

func (c *controller) messageKey(key *tcell.EventKey) {
	switch p := c.approval; {
	case key.Key() == tcell.KeyEsc, key.Key() == tcell.KeyCtrlC:
		p.explaining, c.arming.answered = false, key.When() // so a second Esc does not deny
	case !isEnter(key):
		p.message.edit(key)
	case strings.TrimSpace(p.message.text) != "":
		c.decide(transcript.Deny, p.message.text)
	}
}

func (c *controller) decide(choice transcript.Choice, message string) {
	request, sessionID := c.approval.request, c.session.ID()
	if request == c.otherApproval.request {
		sessionID = c.otherApproval.sessionID
	}
	if c.notices.report(c.host.Decide(c.loop.ctx, sessionID, transcript.Decision{ID: request.ID, Choice: choice, Message: message})) {
		c.answered, c.approval = request.ID, nil
		c.choosePrompt()
	}
	c.arming.answered = time.Now()
}

// closeApproval takes away a prompt that was not answered here.
func (c *controller) closeApproval() {
	if c.explaining() {
		c.cutOff("approval", c.approval.message.text)
	}
	c.approval = nil
}
