package tui

import (
	"cmp"
	"context"
	"time"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/tui/command"
	"agent/tui/composer"
	"agent/tui/loop"
	"agent/tui/notice"
	"agent/tui/prompt"
	"agent/tui/search"
	"agent/tui/sheet"
	"agent/tui/styled"
	"agent/tui/terminal"
	pane "agent/tui/transcript"
)

// controller connects one session to the components. It is the loop's handler:
// keyboard gives it Key and Paste, mouse gives it Mouse, and frame gives it Draw.
type controller struct {
	*components
	keyboard
	mouse
	frame
	requests *requests
}

func newController(a *app, s session.Held) *controller {
	parts, o := &components{app: a, session: s}, &a.options
	c := &controller{components: parts, mouse: mouse{parts}, requests: &requests{components: parts}}
	c.keyboard = keyboard{components: parts, send: c.handle}
	workspace := o.Workspace
	if info := s.Info(); info.Worktree != "" {
		workspace = info.Workspace
	}
	c.frame = frame{components: parts, welcome: command.Welcome(workspace, o.Demo)}

	c.scope = a.loop.NewScope(&c.notices)
	c.feed = &feed{session: s, scope: c.scope, applied: c.applied}
	c.transcript = pane.New(&c.feed.fold, "", c.handle)
	c.feed.view = c.transcript
	c.sheets = sheet.NewStack(c.handle)
	c.prompts = prompt.New(prompt.Options{Guard: &a.guard, Responder: c.requests, State: c.promptState, Send: c.handle, SavesRules: !o.Demo})
	c.plan = prompt.NewPlanChoice(&a.guard, c.handle)
	c.jobs = newJobLinks(s, c.scope)
	env := &command.Env{
		Host: o.Host, Session: s, Fold: &c.feed.fold, CompleteFold: c.feed.complete,
		Scope: c.scope, Sheets: c.sheets, Notices: &c.notices, Transcript: c.transcript, Send: c.handle,
		Models: o.Models, Export: o.Export, Environ: o.Environ, Demo: o.Demo, Reported: &a.reported,
		NewWorktree: o.NewWorktree, FinishHeadless: o.FinishHeadless,
	}
	c.commands = command.New(env)
	_, onTerminal := a.loop.Terminal.Tty()
	c.composer = composer.New(composer.Options{
		Session: s, Workspace: workspace, Commands: c.commands.Menu, Parse: c.commands.Parse,
		Context: c.scope.Context, Async: c.scope.Async, Suspend: c.scope.Suspend,
		Editor:  cmp.Or(terminal.Getenv(o.Environ, "VISUAL"), terminal.Getenv(o.Environ, "EDITOR")),
		Environ: o.Environ, OnTerminal: onTerminal, ReadText: o.ReadText,
	}, &c.notices, c.handle)
	env.Draft = c.composer
	return c
}

// start reads the session, submits initialPrompt if there is one, and follows the session until the scope is closed.
func (c *controller) start(initialPrompt string) {
	after := c.feed.openAtEnd()
	c.commands.Settings.Read()
	c.commands.Modes.Introduce()
	c.composer.SendInitial(initialPrompt)
	c.jobs.watch()
	c.feed.follow(after)
	c.requests.watchOtherSessions()
	c.scope.Spawn(c.redrawOnChange)
	c.scope.Spawn(func(ctx context.Context) {
		select {
		case <-c.options.Companion.Opened():
			c.scope.Post(func() {}) // The next frame shows the companion's address.
		case <-ctx.Done():
		}
	})
}

// redrawOnChange draws a frame whenever the mode changes or a compaction begins or ends, which the page can cause.
func (c *controller) redrawOnChange(ctx context.Context) {
	for ctx.Err() == nil {
		changed := c.session.Changed()
		c.scope.Post(func() {})
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// applied is called for each event, after the fold has applied it.
func (c *controller) applied(e transcript.Event, change transcript.Change) {
	for _, view := range c.transcripts() {
		view.Apply(e, change)
	}
	if c.feed.live {
		attention{c.components}.announce(e)
	}
	if setting, ok := e.Body.(transcript.Setting); ok && c.feed.live && setting.Mode == "" && setting.Grant == "" {
		c.commands.Settings.Read() // The page may have made the choice.
	}
	if _, ended := e.Body.(transcript.ToolResult); ended {
		c.jobs.refresh() // The call may have started a job.
	}
	c.requests.offer()
	c.commands.Quitter.QuitIfIdle()
}

// handle carries out a component's message.
func (c *controller) handle(msg any) {
	switch msg := msg.(type) {
	case composer.Typed:
		c.notices.Selecting = false
		c.browse(false)
		c.prompts.Typed(msg.At)
		c.plan.Blur()
	case composer.MenuClosed:
		c.escapes.closed = msg.At
	case composer.Sent:
		c.transcript.ToEnd()
	case composer.BadCommand:
		c.commands.Explain(msg.Text, msg.Err)

	case pane.Copy:
		c.notices.Report(c.commands.Copy(msg.Text))
	case pane.Show:
		c.requests.show(msg.DeliveryID)
	case pane.OpenTask:
		c.commands.Tasks.Open(msg.ID)
	case pane.Search:
		c.search(msg.Query)

	case prompt.Interrupt:
		c.interrupt()
	case prompt.Abandoned:
		c.composer.SetKilled(msg.Text)
		c.notices.Info("The " + msg.Kind + " has closed. Ctrl+Y puts what you had typed in the draft.")
	case prompt.LinkOpened:
		c.notices.Replace(styled.Dim, msg.Lines)
	case prompt.LinkExpired:
		c.notices.Clear()
	case prompt.PlanChosen:
		c.feed.planned = msg.Mode != session.Planning && !c.notices.Report(c.commands.Modes.CarryOutPlan(msg.Mode))

	case sheet.Opened:
		c.prompts.Unattend()
	case sheet.Dismissed:
		c.escapes.closed = msg.At

	case command.ToggleMouse:
		c.toggleMouse()
	case command.Switch:
		c.switchTo(msg)
	}
}

// search opens a search of the topmost page or transcript.
func (c *controller) search(query string) {
	sources := append([]search.Source{c.transcript}, c.sheets.Sources()...)
	s := search.New(sources[len(sources)-1])
	c.sheets.Open(s)
	s.Paste(query)
}

// switchTo hands the loop over to a controller for another session.
func (c *controller) switchTo(msg command.Switch) {
	next := newController(c.app, msg.Session)
	next.notices.Info(msg.Notes...)
	next.notices.Report(msg.Err)
	c.loop.Handler = next
	if c.options.Switched != nil {
		c.options.Switched(msg.Session)
	}
	next.start("")
}

// components is the parts of the screen for one session. Its methods answer
// the questions that concern several parts.
type components struct {
	*app
	session session.Held
	scope   *loop.Scope
	feed    *feed

	transcript *pane.View
	composer   *composer.Composer
	prompts    *prompt.Panel
	plan       *prompt.PlanChoice
	jobs       *jobLinks
	sheets     *sheet.Stack
	notices    notice.Board
	commands   *command.Set

	// browsing is true while the user picks entries of the transcript.
	browsing bool
	// quitUntil is the time until which a second Ctrl+C quits.
	quitUntil time.Time
}

func (c *components) busy() bool { return c.feed.fold.Running || c.commands.Compaction.Running() }

// watching reports whether the session is a visitor's, which the user can only watch.
func (c *components) watching() bool { return c.session.Info().Connector != "" }

// inSheet reports whether a sheet has the focus. A sheet keeps the focus when a prompt
// arrives, until Tab moves to the prompt, and gets it back once the prompt has closed.
func (c *components) inSheet() bool { return c.sheets.Top() != nil && !c.prompts.Status().Attended }

// inMenu reports whether one of the composer's menus has the focus.
func (c *components) inMenu() bool {
	return c.composer.MenuOpen() && !c.browsing && !c.prompts.Status().Answering
}

// hasPlan reports whether a plan waits for the user's choice, and nothing else has the focus.
func (c *components) hasPlan() bool {
	waits := c.feed.planned && c.feed.live && c.session.Mode() == session.Planning && !c.busy() && len(c.feed.fold.Queue) == 0
	return waits && !c.prompts.Status().Open && c.sheets.Top() == nil && !c.inMenu() && !c.browsing
}

func (c *components) browse(on bool) {
	c.browsing = on
	c.transcript.SetPicking(on)
}

// transcripts returns the session's transcript and those of the subagents that are open, the top one last.
func (c *components) transcripts() []*pane.View {
	views := []*pane.View{c.transcript}
	for _, source := range c.sheets.Sources() {
		if view, isTranscript := source.(*pane.View); isTranscript {
			views = append(views, view)
		}
	}
	return views
}

func (c *components) promptState() prompt.State {
	return prompt.State{
		HasDraft: c.composer.Text() != "", Browsing: c.browsing,
		SheetOpen: c.sheets.Top() != nil, MenuOpen: c.composer.MenuOpen() && !c.browsing,
	}
}

// updateComposer must be called before the composer gets input or is drawn.
func (c *components) updateComposer() {
	asking := c.prompts.Status()
	c.composer.State = composer.State{
		Busy: c.busy(), Compacting: c.commands.Compaction.Running(), Watching: c.watching(),
		Asking: asking.Open, PromptTakesUp: asking.Question || asking.Scrolled,
		Queue: c.feed.fold.Queue, Attached: c.feed.fold.Attached,
	}
}

// interrupt stops the run or the compaction. It asks the session even if
// the fold shows no run, because the fold may be a frame behind.
func (c *components) interrupt() {
	c.notices.Report(session.Do(c.scope.Context, c.session, session.Stop{}))
	c.commands.Compaction.Cancel()
}
