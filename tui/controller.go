package tui

import (
	"cmp"
	"context"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/tui/command"
	"agent/tui/composer"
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
	browser  *browser
}

func newController(a *app, s session.Held) *controller {
	parts, o := &components{app: a, session: s}, &a.options
	c := &controller{components: parts, mouse: mouse{parts}, browser: &browser{components: parts}}
	c.requests = &requests{components: parts, browser: c.browser}
	c.keyboard = keyboard{components: parts, shortcuts: &shortcuts{components: parts, send: c.handle}}
	c.frame = frame{components: parts, shortcuts: c.keyboard.shortcuts, welcome: command.Welcome(o.Workspace, o.Demo)}

	c.scope = a.loop.NewScope(&c.notices)
	c.feed = &feed{session: s, scope: c.scope, applied: c.applied}
	c.transcript = pane.New(&c.feed.fold, "", c.handle)
	c.feed.view = c.transcript
	c.sheets = sheet.NewStack(c.handle)
	c.prompts = prompt.New(prompt.Options{Guard: &a.guard, Responder: c.requests, State: c.promptState, Send: c.handle, SavesRules: !o.Demo})
	env := &command.Env{
		Host: o.Host, Session: s, Fold: &c.feed.fold, CompleteFold: c.feed.complete,
		Scope: c.scope, Sheets: c.sheets, Notices: &c.notices, Transcript: c.transcript, Send: c.handle,
		Models: o.Models, Export: o.Export, Environ: o.Environ, Demo: o.Demo, Reported: &a.reported,
	}
	c.commands = command.New(env)
	_, onTerminal := a.loop.Terminal.Tty()
	c.composer = composer.New(composer.Options{
		Session: s, Workspace: o.Workspace, Commands: c.commands.Menu, Parse: c.commands.Parse,
		Context: c.scope.Context, Spawn: c.scope.Spawn, Post: c.scope.Post, Suspend: c.scope.Suspend,
		Editor:  cmp.Or(terminal.Getenv(o.Environ, "VISUAL"), terminal.Getenv(o.Environ, "EDITOR")),
		Environ: o.Environ, OnTerminal: onTerminal, ReadText: o.ReadText,
	}, c.handle)
	env.Draft = c.composer
	return c
}

// start reads the session, submits initialPrompt if there is one, and follows the session until the scope is closed.
func (c *controller) start(initialPrompt string) {
	after := c.feed.openAtEnd()
	c.commands.Settings.Read()
	c.composer.SendInitial(initialPrompt)
	c.feed.follow(after)
	c.requests.watchOtherSessions()
	c.scope.Spawn(func(ctx context.Context) {
		select {
		case <-c.options.Companion.Opened():
			c.scope.Post(func() {}) // The next frame shows the companion's address.
		case <-ctx.Done():
		}
	})
}

// applied is called for each event, after the fold has applied it.
func (c *controller) applied(e transcript.Event, change transcript.Change) {
	for _, view := range c.transcripts() {
		view.Apply(e, change)
	}
	if c.feed.live {
		attention{c.components}.announce(e)
	}
	c.requests.offer()
}

// handle carries out a component's message.
func (c *controller) handle(msg any) {
	switch msg := msg.(type) {
	case composer.Typed:
		c.notices.Selecting = false
		c.browse(false)
		c.prompts.Typed(msg.At)
	case composer.MenuClosed:
		c.escapes.closed = msg.At
	case composer.Sent:
		c.transcript.ToEnd()
	case composer.Notice:
		c.notices.Say(msg.Style, msg.Text)
	case composer.Warning:
		c.notices.Warn(msg.Text)
	case composer.ClearNotice:
		c.notices.ClearMessage()
	case composer.BadCommand:
		c.commands.Explain(msg.Text, msg.Err)

	case pane.Copy:
		c.notices.Report(c.commands.Copier.Copy(msg.Text))
	case pane.Show:
		c.browser.show(msg.DeliveryID)
	case pane.OpenTask:
		c.commands.Tasks.Open(msg.ID)
	case pane.Search:
		c.search("")

	case prompt.Interrupt:
		c.interrupt()
	case prompt.Abandoned:
		c.composer.SetKilled(msg.Text)
		c.notices.Info("The " + msg.Kind + " has closed. Ctrl+Y puts what you had typed in the draft.")
	case prompt.LinkOpened:
		c.notices.Replace(styled.Dim, msg.Lines)
	case prompt.LinkExpired:
		c.notices.Clear()

	case sheet.Opened:
		c.prompts.Unattend()
	case sheet.Dismissed:
		c.escapes.closed = msg.At

	case command.Search:
		c.search(msg.Query)
	case command.ToggleMouse:
		c.mouse.toggle()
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
