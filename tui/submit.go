package tui

import (
	"context"
	"strings"
)

// sender is the part of a Session that takes messages.
type sender interface {
	// Say runs a message or, when the session is busy, queues it for the run's end.
	// The draft's files go with it, and the saved draft is cleared.
	Say(text string) error
	// Steer is Say for a message that joins a run at its next tool boundary.
	Steer(text string) error
	// Shell is Say for a command.
	Shell(command string) error
	// Attach adds an image or a PDF to the draft.
	Attach(path string) error
	// Detach takes a file out of the draft.
	Detach(fileID string) error
	// Resume runs a paused queue.
	Resume() error
	// Withdraw takes a message out of the queue.
	Withdraw(messageID string) error
	// TakeBack withdraws a message and saves it as the draft, whose text it returns.
	TakeBack(messageID string) (string, error)
	Requeue(messageID string, steers bool) error
	Draft() string
	// Folds are those that were saved last, which need not fit the draft.
	Folds() [][2]int
	// SaveDraft is cheap enough to call on every change.
	SaveDraft(text string, folds ...[2]int)
	Remember(text string) error
	// History has the newest first.
	History() []string
	// Paths lists the workspace, with a slash after each folder.
	Paths(ctx context.Context, limit int) (paths []string, complete bool, err error)
}

func (c *controller) say(text string) error { return c.sendBy(c.session.Steer, text) }

func (c *controller) sendBy(send func(string) error, text string) error {
	err := send(text)
	if err == nil {
		c.transcript.toEnd()
	}
	return err
}

// submit runs the draft, or gives it to send. It is cleared only once it has been taken.
func (c *controller) submit(send func(string) error) {
	text, aside := c.composer.text, c.recall.aside
	c.notices.message = nil
	c.keepAside()
	call, err := c.commands.parse(text)
	switch {
	case !c.notices.report(err):
		c.explainMissing(text)
	case call != nil:
		c.remember(text)
		c.setDraft("")
		c.bringBack(aside) // first, since the command may leave the session
		if !c.notices.report(call()) {
			c.setDraft(text)
		} else if aside.text != "" && c.ctx.Err() == nil {
			c.saveDraft(c.composer.writing) // a prompt file's message has cleared it
		}
	case strings.TrimSpace(text) != "" || len(c.fold.Attached) > 0:
		message := text
		if c.inShell() {
			send, message = c.session.Shell, text[1:]
		}
		if c.notices.report(c.sendBy(send, message)) {
			c.remember(text)
			c.setDraft("")
			c.bringBack(aside)
		}
	case len(c.fold.Queue) > 0 && !c.busy():
		c.notices.report(c.session.Resume())
	}
}
