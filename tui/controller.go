package tui

import (
	"context"
	"slices"
	"strings"
	"time"

	"agent/internal/policy"
	"agent/internal/tool/mcp"
	"agent/internal/transcript"
	"agent/tui/styled"
)

// controller stands between the session and the window.
type controller struct {
	window
	composing
	reading
	options Options
	// ctx ends when the session leaves the screen.
	ctx       context.Context
	leave     context.CancelFunc
	session   Session
	host      Host
	companion Companion
	loop      *loop
	term      *terminal
	welcome   []styled.Line
	demo      bool

	commands       registry
	promptProblems []string // as of the last reading

	servers      Servers // nil until they are needed
	serverStatus []mcp.Status

	// These are as readSetting last found them.
	setting       transcript.Setting
	contextWindow int
	profiles      policy.Profiles

	fold     transcript.Fold
	caughtUp bool
	partial  bool // the fold began at the session's last span
	runBegan time.Time
	// awaitsVisitor is true while the run waits for a visitor's answer.
	awaitsVisitor bool
	// answered is the ID of an approval or a question that is answered, though the fold may not know yet.
	answered      string
	otherApproval otherRequest[transcript.Approval]
	otherQuestion otherRequest[transcript.Question]

	arming     arming
	quitUntil  time.Time // until then, Ctrl+C quits
	compaction *compaction
	showing    bool // the companion has been asked, and has not answered
}

// otherRequest is the open request, if any, of a session that is not on the screen.
type otherRequest[T any] struct {
	sessionID string
	request   *T
}

func newController(o Options, l *loop, term *terminal) *controller {
	c := &controller{
		options: o, session: o.Session, host: o.Host, companion: o.Companion, loop: l, term: term,
		demo: o.Demo, welcome: welcomeRows(o.Workspace, o.Demo),
	}
	c.ctx, c.leave = context.WithCancel(l.ctx)
	c.window = newWindow(&c.fold)
	c.composer.set(o.Session.Draft())
	c.composer.refold(o.Session.Folds())
	c.notices.replace(styled.Yellow, o.Notes)
	c.registerCommands()
	return c
}

// follow starts the session's events flowing to the screen, until leave.
func (c *controller) follow() {
	after := c.openAtEnd()
	c.start(c.options.Prompt)
	c.spawn(func(ctx context.Context) {
		err := c.session.Follow(ctx, after, func(e transcript.Event) error {
			c.post(func() { c.apply(e) })
			if _, streaming := e.Body.(transcript.Delta); streaming {
				time.Sleep(frameGap / 2) // the deltas that come meanwhile arrive as one
			}
			return nil
		})
		if ctx.Err() == nil {
			c.loop.stop(err)
		}
	})
	c.spawn(func(ctx context.Context) { c.host.OtherApprovals(ctx, c.session.ID(), c.otherApproval.receiver(c)) })
	c.spawn(func(ctx context.Context) { c.host.OtherQuestions(ctx, c.session.ID(), c.otherQuestion.receiver(c)) })
	c.spawn(func(ctx context.Context) {
		select {
		case <-c.companion.Opened():
			c.post(func() {}) // the frame reads the address
		case <-ctx.Done():
		}
	})
}

func (e *otherRequest[T]) receiver(c *controller) func(string, *T) {
	return func(sessionID string, request *T) {
		c.post(func() {
			if *e = (otherRequest[T]{sessionID, request}); request != nil {
				c.notify(needsYou)
			}
			c.choosePrompt()
		})
	}
}

// spawn and post are the loop's, for as long as the session is on the screen.
func (c *controller) spawn(task func(context.Context)) {
	c.loop.spawn(func(context.Context) { task(c.ctx) })
}

func (c *controller) post(apply func()) {
	c.loop.post(func() {
		if c.ctx.Err() == nil {
			apply()
		}
	})
}

// start submits the command line's prompt beside a restored draft. If it is
// refused, it joins the draft.
func (c *controller) start(prompt string) {
	c.readSetting()
	if strings.TrimSpace(prompt) == "" {
		return
	}
	if !c.notices.report(c.session.Say(prompt)) {
		c.composer.set(strings.TrimLeft(c.composer.text+"\n"+prompt, "\n"))
	}
	c.saveDraft(c.composer.writing)
}

func (c *controller) apply(e transcript.Event) {
	if rebuilds(e) {
		c.completeFold()
	}
	change := c.fold.Apply(e)
	for _, view := range c.transcripts() {
		view.applied(e, change)
	}
	c.followVisitor(e)
	if c.caughtUp {
		c.announce(e)
	}
	switch e.Body.(type) {
	case transcript.BacklogDone:
		c.caughtUp = true
	case transcript.User:
		if e.Actor == "" {
			c.runBegan = e.Time
		}
	}
	c.choosePrompt()
}

// choosePrompt shows an open question or approval. One that is on the screen stays
// until it is closed, so that a key never answers another than the one that was read.
func (c *controller) choosePrompt() {
	open := slices.DeleteFunc([]*transcript.Approval{c.fold.Approval, c.otherApproval.request}, func(request *transcript.Approval) bool {
		return request == nil || request.ID == c.answered || !c.caughtUp
	})
	if c.approval != nil && !slices.Contains(open, c.approval.request) {
		c.closeApproval()
	}
	asked := slices.DeleteFunc([]*transcript.Question{c.fold.Question, c.otherQuestion.request}, func(q *transcript.Question) bool {
		return q == nil || q.ID == c.answered || !c.caughtUp
	})
	if c.question != nil && !slices.Contains(asked, c.question.question) {
		c.closeQuestion()
	}
	switch {
	case c.prompt() != nil:
	case len(asked) > 0:
		if c.question = newQuestionPrompt(asked[0]); c.composer.text != "" {
			c.question.blur()
		}
	case len(open) > 0:
		c.approval = newApprovalPrompt(open[0], c.whoAsks(open[0]), !c.demo)
	}
}

func (c *controller) busy() bool { return c.fold.Running || c.compaction != nil }

// interrupt asks the session even if the fold is idle, since that may be a frame behind.
func (c *controller) interrupt() {
	c.session.Interrupt()
	if c.compaction != nil {
		c.compaction.cancel()
	}
}
