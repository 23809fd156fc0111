// Package tui is the terminal's view of one session at a time.
//
// It is an event loop (package loop) and a focus stack, over components that do not import each other:
//
//	transcript  the conversation
//	composer    the draft, its menus and the queue
//	prompt      approvals, questions, and the choice after a plan
//	sheet       pickers, viewers and confirmations
//	notice      errors and links
//	status      the last row
//
// Each component owns its state, keys and drawing, and sends a message for anything beyond itself. This
// package connects them. Session events enter in feed.go, keys go down the stack in focus.go, messages are
// handled in controller.go, and frame.go shares out the rows. Slash commands are in package command.
//
// All of this runs on the event loop. Commands that only commit a record are sent from there too,
// so that they happen in the order of the keys. Switching to another session replaces the controller.
package tui

import (
	"context"
	"fmt"
	"io"

	"github.com/gdamore/tcell/v2"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/tui/command"
	"agent/tui/loop"
	"agent/tui/prompt"
	"agent/tui/status"
	"agent/tui/styled"
)

// Companion shows in a browser what a terminal cannot.
type Companion interface {
	// Show starts the companion if need be, and brings the delivery or, for "",
	// the session into view. It returns lines for the user.
	Show(sessionID, deliveryID string) ([]string, error)
	// OpenQuestion opens the port that an external question's callback needs and,
	// if it can, the question's link. It returns lines for the user.
	OpenQuestion(q transcript.Question) ([]string, error)
	// Address is "127.0.0.1:PORT", or "" while no port is open. It is called
	// for each frame, so it must not wait for Show.
	Address() string
	// Opened is closed once a port is open, whoever asked for it.
	Opened() <-chan struct{}
}

// Options configures Run.
type Options struct {
	Host      session.Host
	Session   session.Held
	Companion Companion
	// Workspace is the folder in which the agent works, unless the session has a worktree.
	Workspace string
	// Switched, if set, is called with each session that replaces the one on the screen.
	Switched func(session.Held)

	// Models, if set, lists what /model offers. It is not called before it is needed.
	Models func() []status.Model
	// Export, if set, writes a session to a file and returns the file's path.
	// Its error is fs.ErrExist if the request would need Replace.
	Export func(context.Context, command.Export) (string, error)
	// NewWorktree, if set, makes a worktree, and returns the workspace in it and notes for the user.
	NewWorktree func(ctx context.Context, name string) (dir string, notes []string, err error)
	// FinishHeadless, if set, lets the user choose that on quitting. It is then called just before Run returns.
	FinishHeadless func()
	// Environ is the environment of the user's editor and of clipboard programs.
	Environ []string
	// ReadText decodes the file that the user's editor has saved.
	ReadText func(file io.Reader, limit int64) (string, error)

	// ReleaseMouse leaves the mouse to the terminal's own selection, until F2.
	ReleaseMouse bool
	// The bell rings when the agent waits for the user. Quiet turns it off, and DesktopNotices sends a notification instead.
	Quiet, DesktopNotices bool
	// Demo labels the model as scripted.
	Demo bool
	// Prompt is submitted at the start, and Notes are shown then.
	Prompt string
	Notes  []string
	// Screen, if set, is used instead of the terminal. Run initialises it.
	Screen tcell.Screen
}

// app is what stays when the user switches to another session.
type app struct {
	options  Options
	loop     *loop.Loop
	guard    prompt.Guard
	escapes  escapeTimes
	reported command.Reported
}

// Run shows the session until the user quits, ctx ends or the terminal goes
// away, none of which is an error, or until Follow fails. It returns with the
// terminal restored and its goroutines joined. A panic in any of them becomes
// its error, stack included, so that the caller still stops what is running.
func Run(ctx context.Context, o Options) error {
	l, err := loop.New(ctx, o.Screen)
	if err != nil {
		return fmt.Errorf("cannot use this terminal: %w; `agent send` works without one", err)
	}
	c := newController(&app{options: o, loop: l}, o.Session)
	c.notices.Replace(styled.Yellow, o.Notes)
	c.scope.Post(func() { c.start(o.Prompt) })
	l.Handler = c
	return l.Run()
}
