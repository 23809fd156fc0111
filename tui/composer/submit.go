package composer

import (
	"strings"

	"agent/internal/session"
)

// SendInitial sends the prompt from the command line, and keeps the restored
// draft. If the session refuses the prompt, it is added to the draft instead.
func (c *Composer) SendInitial(prompt string) {
	if strings.TrimSpace(prompt) == "" {
		return
	}
	if !c.notices.Report(c.do(session.Say{Text: prompt})) {
		c.draft.Set(strings.TrimLeft(c.Text()+"\n"+prompt, "\n"))
	}
	c.save(c.draft.Buffer)
}

// submit runs the draft as a command, or sends it as a message, which steers
// a run in progress or else waits for its end. A draft that is refused stays.
// Submitting nothing resumes a paused queue.
func (c *Composer) submit(steers bool) {
	text := c.Text()
	c.notices.ClearMessage()
	c.rememberStash()
	run, err := c.options.Parse(text)
	switch {
	case err != nil:
		c.send(BadCommand{text, err})
	case run != nil:
		restored := c.finishDraft() // before the command runs, since it may switch to another session
		if !c.notices.Report(run()) {
			c.SetText(text)
		} else if restored && c.options.Context.Err() == nil {
			c.save(c.draft.Buffer) // a command that sends a message has cleared the saved draft
		}
	case strings.TrimSpace(text) != "" || len(c.State.Attached) > 0:
		var message session.Returning[session.None] = session.Say{Text: text, Steers: steers}
		if c.inShell() {
			message = session.Shell{Command: text[1:]}
		}
		if c.notices.Report(c.do(message)) {
			c.send(Sent{})
			c.finishDraft()
		}
	case len(c.State.Queue) > 0 && !c.State.Busy:
		c.notices.Report(c.do(session.Resume{}))
	}
}

// finishDraft moves the draft into the history. It restores the stashed draft, and reports whether there was one.
func (c *Composer) finishDraft() (restored bool) {
	stash := c.recall.stash
	c.remember(c.Text())
	c.SetText("")
	if stash.Text() == "" {
		return false
	}
	c.draft.Buffer = stash
	c.save(stash)
	return true
}
