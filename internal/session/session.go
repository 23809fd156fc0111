// Package session is the contract between the front ends and the engine: open a
// session, give it a command, follow its events. It holds only interfaces and
// plain types, and package host implements it.
//
// A command is a struct. Its first field is an embedded marker that says who may
// send the command and what its result is:
//
//	type Withdraw struct {
//		fromAnyClient[None]
//		MessageID string `json:"message_id"`
//	}
//
//	err := session.Do(ctx, s, session.Withdraw{MessageID: id})
//	span, err := session.Call(ctx, s, session.ReadSpan{Before: session.End, Entries: 60})
//
// To add a command, declare it here and give it a handler in package host. That
// is all: a terminal sends it as above, the page and other processes post its JSON
// to /api/sessions/{id}/commands/{name}, and the host forwards it when another
// process owns the session. The name is that of the Go type, so renaming a command
// changes the protocol. A forwarded command is sent again if the owner leaves
// before it answers, so it must be safe to repeat.
package session

import (
	"context"
	"reflect"
	"time"

	"agent/internal/transcript"
)

// Host gives access to sessions, whichever process owns them. All methods in this
// contract may be called from any goroutine.
type Host interface {
	// Sessions lists the default workspace's sessions, the most recently used first.
	Sessions() ([]Info, error)
	// Search returns those of among that have text in a message, a reply, a delivery or the title, in the same order.
	// If some cannot be read, it returns the other matches along with the error.
	Search(ctx context.Context, among []Info, text string) ([]Match, error)
	// Add makes an empty session that nobody owns. The session is kept even if it stays empty.
	Add() (Info, error)
	// Open makes this process the owner of a session until Release. If another
	// process is the owner, the error is an *OwnedError.
	Open(ctx context.Context, target Open) (Held, error)
	// Session refers to a session without opening it. A wrong ID is reported on first use.
	Session(id string) Session
	// Background lists the sessions that this process runs but that nobody has open.
	Background() []Background
	// WatchWaiting calls each whenever the result changes, until ctx ends. It leaves
	// out the session with the ID shown, whose requests arrive as its events.
	WatchWaiting(ctx context.Context, shown string, each func(Waiting))
	// Command returns the zero value of the command with that Name, or nil if there is none.
	Command(name string) Command
}

// Open says which session to open.
type Open struct {
	// ID is empty for a new session, which is deleted again if it is released while empty.
	ID string
	// Workspace is the folder of a new session. Empty means the default workspace.
	Workspace string
	// OnWait, if set, makes Open wait for an `agent send` that owns the session,
	// since that leaves when its turn ends. OnWait is called once, before the wait.
	OnWait func(*OwnedError)
}

// Session is one session, in this process, in another, or in none.
type Session interface {
	ID() string
	// Handle carries out a command and returns its result. Do and Call are its typed forms.
	Handle(ctx context.Context, command Command) (any, error)
	// Follow calls each with the records that come after the sequence number after,
	// then with one transcript.BacklogDone, then with live events, until ctx ends or
	// each fails. No record is missed or repeated when the session changes owner, and
	// a slow caller delays nobody else.
	Follow(ctx context.Context, after uint64, each func(transcript.Event) error) error
}

// Held is a session that this process has opened, and so owns.
type Held interface {
	Session
	// Info, Mode and CompactingSince never wait for the disk, so a screen can call them for each frame.
	Info() Info
	Mode() Mode
	CompactingSince() time.Time
	// Changed returns a channel that is closed when Mode or CompactingSince next changes.
	Changed() <-chan struct{}
	// Release lets other processes have the session. Work in progress goes on, and
	// this process stays the owner until that work ends.
	Release() error
}

// Capability is a set of rights to send commands. Code in the host's own process
// has all of them. A request over HTTP has only those that its listener grants.
type Capability uint8

// The capabilities. A command that needs Approver or InProcess is never forwarded
// to another process, since a tool that the agent runs can reach the socket too.
const (
	// AnyClient is granted to whoever has a companion token or can reach the socket.
	AnyClient Capability = 1 << iota
	// Peer is granted to the socket's clients.
	Peer
	// Approver is granted to the owner's token, where the browser may answer approvals.
	Approver
	// InProcess is never granted to a request.
	InProcess
)

// Socket is all that a client of the socket is granted.
const Socket = AnyClient | Peer

// Allows reports whether the holder of c may send a command.
func (c Capability) Allows(command Command) bool { return c&command.needs() != 0 }

// Command is any of this package's commands. A query is a command that changes nothing.
type Command interface{ needs() Capability }

// Returning is a command whose result is an R.
type Returning[R any] interface {
	Command
	result(R)
}

// None is the result of a command that has none.
type None struct{}

// A command embeds one of these markers.
type (
	fromAnyClient[R any] struct{ returns[R] }
	fromPeer[R any]      struct{ returns[R] }
	fromApprover[R any]  struct{ returns[R] }
	inProcess[R any]     struct{ returns[R] }
	returns[R any]       struct{}
)

func (fromAnyClient[R]) needs() Capability { return AnyClient }
func (fromPeer[R]) needs() Capability      { return Peer }
func (fromApprover[R]) needs() Capability  { return Approver }
func (inProcess[R]) needs() Capability     { return InProcess }
func (returns[R]) result(R)                {}

// Name is a command's name in a URL.
func Name(command Command) string { return reflect.TypeOf(command).Name() }

// Do sends a command whose result is not needed.
func Do(ctx context.Context, s Session, command Command) error {
	_, err := s.Handle(ctx, command)
	return err
}

// Call sends a command and returns its result.
func Call[R any](ctx context.Context, s Session, command Returning[R]) (R, error) {
	result, err := s.Handle(ctx, command)
	typed, _ := result.(R) // after an error there may be no result
	return typed, err
}
