package tui

import (
	"strings"
	"time"

	"agent/internal/transcript"
	"agent/tui/styled"
)

// controller stands between the session and the window.
type controller struct {
	window
	session   Session
	companion Companion
	loop      *loop
	term      *terminal
	setting   status
	welcome   []styled.Line

	fold     transcript.Fold
	caughtUp bool
	runBegan time.Time
	// answered is the ID of an approval that is decided, though the fold may not know yet.
	answered string

	arming     arming
	browsing   bool      // the transcript has the focus
	quitUntil  time.Time // until then, Ctrl+C quits
	compaction *compaction
	showing    bool // the companion has been asked, and has not answered
}

func newController(o Options, l *loop, term *terminal) *controller {
	c := &controller{
		session: o.Session, companion: o.Companion, loop: l, term: term,
		setting: status{model: o.Model, demo: o.Demo}, welcome: welcomeRows(o.Workspace, o.Demo),
	}
	c.window = newWindow(&c.fold)
	c.composer.set(o.Session.Draft())
	c.notices.replace(styled.Yellow, o.Notes)
	return c
}

// start submits the command line's prompt beside a restored draft. If it is
// refused, it joins the draft.
func (c *controller) start(prompt string) {
	if strings.TrimSpace(prompt) == "" {
		return
	}
	if !c.notices.report(c.session.Say(prompt)) {
		c.composer.set(strings.TrimLeft(c.composer.text+"\n"+prompt, "\n"))
	}
	c.session.SaveDraft(c.composer.text)
}

func (c *controller) apply(e transcript.Event) {
	c.transcript.applied(e, c.fold.Apply(e))
	switch e.Body.(type) {
	case transcript.BacklogDone:
		c.caughtUp = true
	case transcript.User:
		if e.Actor == "" {
			c.runBegan = e.Time
		}
	}
	switch request := c.fold.Approval; {
	case request == nil || request.ID == c.answered || !c.caughtUp:
		c.approval = nil
	case c.approval == nil || c.approval.request != request:
		c.approval = newApprovalPrompt(request)
	}
}

func (c *controller) busy() bool { return c.fold.Running || c.compaction != nil }

func (c *controller) setDraft(text string) {
	c.composer.set(text)
	c.session.SaveDraft(text)
}

// submit is Enter in the composer. The draft is cleared only once it has been taken.
func (c *controller) submit() {
	text := c.composer.text
	c.notices.message = nil
	command, err := parseCommand(text)
	switch {
	case !c.notices.report(err):
	case command != nil:
		c.setDraft("")
		command.run(c)
	case strings.TrimSpace(text) != "":
		if c.notices.report(c.session.Say(text)) {
			c.setDraft("")
			c.transcript.toEnd()
		}
	case len(c.fold.Queue) > 0 && !c.busy():
		c.notices.report(c.session.Resume())
	}
}

// takeBack moves the last message that this terminal queued into the empty draft.
func (c *controller) takeBack() {
	if message, found := lastFromTerminal(c.fold.Queue); found && c.notices.report(c.session.Withdraw(message.ID)) {
		c.setDraft(message.Text)
	}
}

// interrupt asks the session even if the fold is idle, since that may be a frame behind.
func (c *controller) interrupt() {
	c.session.Interrupt()
	if c.compaction != nil {
		c.compaction.cancel()
	}
}

func (c *controller) decide(choice transcript.Choice) {
	id := c.approval.request.ID
	if c.notices.report(c.session.Decide(id, choice)) {
		c.answered, c.approval = id, nil
	}
	c.arming.answered = time.Now()
}
