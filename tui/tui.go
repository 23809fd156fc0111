// Package tui is the terminal's view of one session at a time.
//
// All of its state belongs to tview's event loop. Other goroutines post to that
// loop and never wait for it, and what they post is applied a frame at a time.
// Nothing is drawn unless something has changed. The transcript is a
// transcript.Fold, of the session's end until more is needed, of which only the rows
// in view are laid out. Every piece of text reaches the screen as a styled.Line.
//
// The window stacks the transcript, notices, the queue, an approval or a question,
// the draft's files, the menu of commands, the composer and the status line. A
// command of the registry may open a sheet, a picker or a viewer, over those. The
// controller turns keys into changes of the window and into calls on the Session. It
// makes the calls that only commit a record on the event loop, so that they happen
// in the order of the keys. Switching to another session replaces the controller.
package tui

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/gdamore/tcell/v2"

	"agent/internal/config"
	"agent/internal/harness"
	"agent/internal/host"
	"agent/internal/project"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

// Session is the conversation on the screen. Its methods are safe to call from
// any goroutine, and may wait for the disk.
type Session interface {
	sender
	moded
	rewinder
	granter
	ID() string
	Info() store.Info
	// Release lets other processes have the session, once its work has ended.
	Release() error
	// Follow sends the backlog after the given sequence number, then
	// transcript.BacklogDone, then live events, until ctx ends.
	Follow(ctx context.Context, after uint64, each func(transcript.Event) error) error
	// Answer says why an answer is invalid, and is a wire.Conflict once the question has closed.
	Answer(questionID string, answer json.RawMessage) error
	// Interrupt stops the run. The queue stays, paused.
	Interrupt()
	// Compact returns when it is done, with an error that is fit for the user.
	Compact(ctx context.Context) error
	// Agent is what the next run will be carried out with.
	Agent() (*harness.Agent, error)
	// Choose changes that, or says why it cannot.
	Choose(transcript.Setting) error
}

// Host has the workspace's other sessions, and the approvals and questions of those that this process runs.
type Host interface {
	shelf
	Deliveries(ctx context.Context, sessionID string) ([]transcript.Delivery, error)
	// OtherApprovals gives each the one to ask about now, or nil, until ctx ends.
	OtherApprovals(ctx context.Context, shown string, each func(sessionID string, request *transcript.Approval))
	OtherQuestions(ctx context.Context, shown string, each func(sessionID string, q *transcript.Question))
	Answer(ctx context.Context, sessionID string, reply wire.Reply) error
	Decide(ctx context.Context, sessionID string, decision transcript.Decision) error
}

// Companion shows in a browser what a terminal cannot.
type Companion interface {
	// Show starts the companion if need be and brings the delivery or, for "",
	// the session into view. It returns lines for the user.
	Show(sessionID, deliveryID string) ([]string, error)
	// OpenQuestion opens the port that an external question's callback needs and,
	// if it can, the question's link. It returns lines for the user.
	OpenQuestion(q transcript.Question) ([]string, error)
	// Address is "127.0.0.1:PORT", or "" while no port is open. It is asked for
	// each frame, so it does not wait for Show.
	Address() string
	// Opened is closed once a port is open, whoever asked for it.
	Opened() <-chan struct{}
}

// Options configures Run.
type Options struct {
	Session   Session
	Host      Host
	Companion Companion
	Workspace string
	// Jobs and the three functions may be nil, and none is called before it is needed.
	Jobs    Jobs
	Servers func() Servers
	Models  func() []Model
	Prompts func() ([]project.Prompt, []error)
	// Rules and Export may be nil too. Export returns the file's path, and is
	// fs.ErrExist where it would need Replace.
	Rules  Rules
	Export func(context.Context, Export) (string, error)
	// Switched, if set, is told of each session that takes the place of the one before.
	Switched func(*host.Session)
	// Environ is for the user's editor.
	Environ  []string
	Settings config.Terminal
	// Demo labels the model as scripted.
	Demo bool
	// Prompt is submitted at the start.
	Prompt string
	// Notes are shown at the start.
	Notes []string
	// Screen, which Run initialises, replaces the terminal.
	Screen tcell.Screen
}

// Run shows the session until the user quits, ctx ends or the terminal goes
// away, none of which is an error, or until Follow fails. It returns with the
// terminal restored and its goroutines joined. A panic in any of them becomes
// its error, stack included, so that the caller still stops what is running.
func Run(ctx context.Context, o Options) error {
	term, err := openTerminal(o.Screen)
	if err != nil {
		return fmt.Errorf("cannot use this terminal: %w; `agent send` works without one", err)
	}
	l := newLoop(ctx, term)
	c := newController(o, l, term)
	l.post(c.follow)
	return l.run(c)
}
