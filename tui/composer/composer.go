// Package composer is where the user writes and sends messages. It holds the
// draft and all that surrounds it: the menu of commands, the completion of @paths,
// the history of prompts, attached files and the queue of waiting messages.
//
// The draft is an edit.Field, and is saved in the session after every change.
// At most one menu is open at a time, and the owner offers it each key (MenuKey)
// before the draft gets the key (Key). All methods are called on the event loop.
// The composer learns of the rest of the screen only from State, and affects it
// only by its messages and notices.
package composer

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/tui/edit"
	"agent/tui/list"
	"agent/tui/styled"
)

// Options configures New.
type Options struct {
	Session   session.Session
	Workspace string

	// Commands lists the slash commands. It is called each time that their menu opens.
	Commands func() []list.Item
	// Parse returns a function that runs the command in text, or nil if text is a message.
	Parse func(text string) (run func() error, err error)

	// Context ends when the session leaves the screen.
	Context context.Context
	// Async runs work off the event loop, and then calls the function that work returns on the loop.
	Async func(work func(context.Context) (then func()))
	// Suspend gives the terminal to another program while use runs.
	Suspend func(use func() error) error

	// Editor is the command that Ctrl+G runs, or "". Environ is its environment.
	Editor  string
	Environ []string
	// OnTerminal says that the screen is a real terminal, which the editor can use.
	OnTerminal bool
	// ReadText decodes the file that the editor has saved.
	ReadText func(file io.Reader, limit int64) (string, error)
}

// The messages that a composer sends to its owner.
type (
	// Typed says that a key or a paste went to the composer.
	Typed struct{ At time.Time }
	// MenuClosed says that Esc has closed a menu.
	MenuClosed struct{ At time.Time }
	// Sent says that the session has taken a message.
	Sent struct{}
	// BadCommand says that Options.Parse has refused the draft.
	BadCommand struct {
		Text string
		Err  error
	}
)

// Notices is where the composer shows errors and remarks.
type Notices interface {
	Say(style tcell.Style, lines ...string)
	Warn(line string)
	ClearMessage()
	// Report shows err and returns false, or returns true if err is nil.
	Report(err error) bool
}

// State is what the composer must know of the session and the rest of the screen.
type State struct {
	// Busy is true during a run or a compaction.
	Busy, Compacting bool
	// Watching is true in a visitor's session, which takes no messages from the user.
	Watching bool
	// Asking is true while an approval or a question is open, and PromptTakesUp if that prompt takes the Up key.
	Asking, PromptTakesUp bool
	Queue                 []transcript.User
	Attached              []transcript.File
}

// Composer is the draft and its menus.
type Composer struct {
	// State is set by the owner before each key and each frame.
	State State

	options Options
	notices Notices
	send    func(msg any)

	draft    edit.Field
	commands commandMenu
	files    fileMenu
	recall   recall
	search   *historySearch // nil unless the user is searching the history
	picked   string         // the ID of the queued message that has the keys, if any
	// These are when Backspace and Ctrl+D last erased something or repeated.
	lastBackspace, lastCtrlD time.Time
}

// New returns a composer that holds the session's saved draft, and gives its messages to send.
func New(o Options, notices Notices, send func(msg any)) *Composer {
	c := &Composer{options: o, notices: notices, send: send}
	saved, _ := call(c, session.ReadDraft{}) // a draft that cannot be read is an empty one
	c.draft.Set(saved.Text)
	c.draft.Refold(saved.Folds)
	return c
}

// Text returns the draft.
func (c *Composer) Text() string { return c.draft.Text() }

// SetText replaces the draft, saves it and closes any menu.
func (c *Composer) SetText(text string) {
	c.rememberStash()
	c.recall = recall{}
	c.draft.Set(text)
	c.save(c.draft.Buffer)
	c.closeMenus()
}

// Clear empties the draft in a way that Ctrl+Y undoes.
func (c *Composer) Clear() {
	c.SetKilled(c.Text())
	c.SetText("")
}

// SetKilled sets the text that Ctrl+Y inserts.
func (c *Composer) SetKilled(text string) { c.draft.Killed = text }

func (c *Composer) save(b edit.Buffer) {
	c.notices.Report(c.do(session.SaveDraft{Draft: session.Draft{Text: b.Text(), Folds: b.Folds()}}))
}

// call sends a command to the session. It ignores the end of Options.Context, so
// that the draft is still saved while the program is stopping.
func call[R any](c *Composer, command session.Returning[R]) (R, error) {
	return session.Call(context.WithoutCancel(c.options.Context), c.options.Session, command)
}

// do is call for a command that has no result.
func (c *Composer) do(command session.Returning[session.None]) error {
	_, err := call(c, command)
	return err
}

// edited is called after the user has changed the draft.
func (c *Composer) edited() {
	c.rememberStash()
	c.save(c.draft.Buffer)
	c.updateCommandMenu()
	c.updateFileMenu()
}

func (c *Composer) inShell() bool { return strings.HasPrefix(c.Text(), "!") }

// Height returns the number of rows that Draw would like.
func (c *Composer) Height(width int) int {
	if c.search != nil {
		return c.search.query.Height(width)
	}
	return c.draft.Height(width)
}

// Draw draws the draft or, during a search of the history, the query.
func (c *Composer) Draw(screen tcell.Screen, at styled.Area, focused bool) {
	if c.search != nil {
		c.search.query.Draw(screen, at, focused)
		return
	}
	c.draft.Placeholder, c.draft.Mark = c.placeholder(), nil
	if c.inShell() {
		c.draft.Mark = styled.New("$ ", styled.Yellow.Bold(true))
	}
	c.draft.Draw(screen, at, focused)
}

func (c *Composer) placeholder() string {
	switch {
	case c.State.Watching:
		return "You can only watch a visitor's session · /new starts your own"
	case c.State.Busy && !c.State.Asking:
		return "Enter steers at its next step · Tab queues for the end"
	case c.State.Busy:
		return "Steer the agent at its next step"
	default:
		return "Message the agent"
	}
}

// Hint says in the status line what the keys will do with the draft. It is nil if there is nothing to say.
func (c *Composer) Hint() styled.Line {
	switch s := c.State; {
	case s.Asking || s.Watching || c.Text() == "":
		return nil
	case c.inShell() && s.Busy:
		return styled.New("Shell", styled.Yellow).Add(" · Enter runs it when the agent has finished", styled.Dim)
	case c.inShell():
		return styled.New("Shell", styled.Yellow).Add(" · Enter runs it, and the agent sees the output", styled.Dim)
	case s.Busy && !s.Compacting:
		return styled.New("Enter steers · Tab queues", styled.Dim)
	case !s.Busy && len(c.draft.Folds()) > 0:
		return styled.New("Ctrl+X to unfold", styled.Dim)
	default:
		return nil
	}
}
