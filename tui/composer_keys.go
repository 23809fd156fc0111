package tui

import (
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/tui/styled"
)

// composing is the controller's state for writing and sending.
type composing struct {
	menu commandMenu
}

// sender is the part of a Session that takes messages.
type sender interface {
	// Say runs a message or, when the session is busy, queues it. The draft's files
	// go with it, and the saved draft is cleared.
	Say(text string) error
	// Detach takes a file out of the draft.
	Detach(fileID string) error
	// Resume runs a paused queue.
	Resume() error
	// Withdraw takes a message out of the queue.
	Withdraw(messageID string) error
	Draft() string
	// SaveDraft is cheap enough to call on every change.
	SaveDraft(text string)
}

var composerTips = []tip{
	{"↑", "take the last queued message back"},
	{"Backspace", "remove the last attached file, when the draft is empty"},
}

// setComposer fills in what a frame shows of the draft and the queue.
func (c *controller) setComposer(s *scenery, width int) {
	if c.composer.placeholder = "Message the agent"; c.busy() {
		c.composer.placeholder = "Queue a message"
	}
	if c.inMenu() {
		s.menu = &c.menu.list
	}
	s.queue = queueRows(c.fold.Queue, !c.busy(), width)
	s.attached = attachmentRows(c.fold.Attached, c.composer.text == "" && c.composer.focused, width)
}

// composerHint, unless it is nil, takes the place of the status line's activity.
func (c *controller) composerHint() styled.Line {
	if c.inMenu() {
		return styled.New("↑/↓ · Tab to complete · Enter to run", styled.Dim)
	}
	return nil
}

func (c *controller) pasteIntoDraft(text string) {
	c.typed(time.Now())
	c.composer.insert(text)
	c.edited()
}

func (c *controller) composerKey(key *tcell.EventKey) {
	if key.Key() == tcell.KeyEsc {
		if c.busy() && key.When().Before(c.arming.closed.Add(repeatGap)) {
			c.arming.closed = key.When() // one Esc too many must not cost the run
			return
		}
		if !c.busy() {
			c.notices = notices{}
		}
		c.interrupt()
		return
	}
	c.typed(key.When())
	before := c.composer.text
	switch {
	case isEnter(key):
		c.submit()
	case key.Key() == tcell.KeyUp && before == "":
		c.takeBack()
	case key.Key() == tcell.KeyBackspace && before == "":
		c.detachLast(key.When())
	default:
		if key.Key() == tcell.KeyBackspace {
			c.arming.erased = key.When()
		}
		if c.composer.edit(key); c.composer.text != before {
			c.edited()
		}
	}
}

func (c *controller) setDraft(text string) {
	c.composer.set(text)
	c.session.SaveDraft(text)
	c.menu = commandMenu{}
}

// edited follows a change that the user has made to the draft.
func (c *controller) edited() {
	c.session.SaveDraft(c.composer.text)
	c.offerCommands()
}

func (c *controller) say(text string) error {
	err := c.session.Say(text)
	if err == nil {
		c.transcript.toEnd()
	}
	return err
}

// submit is Enter in the composer. The draft is cleared only once it has been taken.
func (c *controller) submit() {
	text := c.composer.text
	c.notices.message = nil
	call, err := c.commands.parse(text)
	switch {
	case !c.notices.report(err):
		c.explainMissing(text)
	case call != nil:
		if c.setDraft(""); !c.notices.report(call()) {
			c.setDraft(text)
		}
	case strings.TrimSpace(text) != "" || len(c.fold.Attached) > 0:
		if c.notices.report(c.say(text)) {
			c.setDraft("")
		}
	case len(c.fold.Queue) > 0 && !c.busy():
		c.notices.report(c.session.Resume())
	}
}

// takeBack moves the last message that this terminal queued into the empty draft.
func (c *controller) takeBack() {
	switch message, found := lastFromTerminal(c.fold.Queue); {
	case len(message.Files) > 0:
		c.notices.say(styled.Yellow, "That message stays queued: taking it back would lose its files.")
	case found && c.notices.report(c.session.Withdraw(message.ID)):
		c.setDraft(message.Text)
	}
}
