package tui

import (
	"slices"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/internal/host"
)

// quitPatience is how long the first Ctrl+C waits for the second.
const quitPatience = 2 * time.Second

// key offers a key to each part in turn. The draft gets what no other wants.
func (c *controller) key(key *tcell.EventKey) {
	if key.Key() != tcell.KeyCtrlC {
		c.quitUntil = time.Time{}
	}
	switch {
	case c.readingKey(key):
	case c.cancelsSearch(key):
	case key.Key() == tcell.KeyCtrlZ:
		c.notices.report(c.loop.suspend(stopJob))
	case c.explaining() && !slices.Contains([]tcell.Key{tcell.KeyPgUp, tcell.KeyPgDn, tcell.KeyCtrlL, tcell.KeyCtrlO}, key.Key()):
		c.messageKey(key)
	case !c.inSheet() && c.globalKey(key):
	case c.arming.stray(key.When()) && key.Key() != tcell.KeyCtrlY && (key.Key() != tcell.KeyEsc || c.approval != nil):
		c.arming.cutOff = key.When()
	case isEnter(key) && c.arming.repeating(key.When()):
		c.arming.answered = key.When() // so a held key never gets through
	case c.inSheet():
		c.sheetKey(key)
	case c.menuKey(key):
	case c.approval != nil && c.approvalKey(key):
	case c.questionKey(key):
	case c.browsing && (c.question == nil || !c.question.focused() && !c.question.parked) && c.transcriptKey(key):
		c.disarm(key.When())
	case c.rewindKey(key):
	default:
		c.composerKey(key)
	}
}

func isEnter(key *tcell.EventKey) bool { return key.Key() == tcell.KeyEnter && key.Modifiers() == 0 }

func (c *controller) globalKey(key *tcell.EventKey) bool {
	page := c.transcript.page
	switch {
	case !c.inSheet() && c.approval != nil && c.approval.overflows:
		page = c.approval.page
	case !c.inSheet() && c.question != nil && c.question.overflows:
		page = c.question.page
	case c.sheet() != nil:
		page = c.sheet().page
	}
	switch k, ctrl := key.Key(), key.Modifiers() == tcell.ModCtrl; {
	case k == tcell.KeyCtrlC:
		c.cancel(key.When())
	case k == tcell.KeyCtrlD && c.composer.text == "" && !c.question.focused():
		c.quitUnlessErasing(key.When())
	case k == tcell.KeyCtrlO:
		views := c.transcripts()
		c.show(views[len(views)-1].delivery())
	case k == tcell.KeyBacktab && !c.question.focused(): // where it moves through a form
		setMode(c.session, c.session.Mode().Next())
	case k == tcell.KeyCtrlL:
		c.term.Sync()
	case k == tcell.KeyPgUp:
		page(-1)
	case k == tcell.KeyPgDn:
		page(1)
	case k == tcell.KeyHome && ctrl:
		c.transcript.toStart()
	case k == tcell.KeyEnd && ctrl:
		c.transcript.toEnd()
	case k == tcell.KeyF6:
		if c.question != nil {
			c.switchFocus(key.When())
		} else if c.approval == nil {
			c.browse(!c.browsing)
		}
	default:
		return false
	}
	return true
}

// cancel is Ctrl+C, which gives up the least that it can.
func (c *controller) cancel(now time.Time) {
	switch {
	case c.composer.text != "" && !c.question.focused():
		c.composer.killed = c.composer.text
		c.setDraft("")
	case now.Before(c.quitUntil):
		c.quit()
	case c.busy():
		c.interrupt()
	default:
		c.quitUntil = now.Add(quitPatience)
	}
}

// quitUnlessErasing is Ctrl+D on an empty draft. One that is held stops when it has erased the text.
func (c *controller) quitUnlessErasing(now time.Time) {
	if now.Before(c.arming.deleted.Add(repeatGap)) {
		c.arming.deleted = now
		return
	}
	c.quit()
}

// typed gives the draft the focus.
func (c *controller) typed(now time.Time) {
	c.notices.selecting = false
	c.browse(false)
	c.disarm(now)
}

// disarm follows a key that was not for a prompt. A button that was chosen before
// is forgotten, so the Enter that ends a sentence can never allow anything.
func (c *controller) disarm(now time.Time) {
	c.arming.typed = now
	if c.approval != nil {
		c.approval.focusDeny()
		c.approval.entered = false
	}
	if c.question != nil {
		c.question.blur()
	}
}

func (c *controller) paste(text string) {
	if len(text) > host.MaxPrompt {
		c.refusePaste()
		return
	}
	if c.explaining() {
		c.approval.message.insert(text)
		return
	}
	if p := c.question; p.focused() && p.widget.paste(text) {
		p.touched = true
		return
	}
	if now := time.Now(); c.arming.stray(now) {
		c.arming.cutOff = now
		return
	}
	if c.inSheet() {
		c.arming.typed = time.Now()
		c.sheet().paste(text)
		return
	}
	c.pasteIntoDraft(text)
}
