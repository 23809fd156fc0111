// Package host admits input to sessions, queues it, starts runs and routes
// their approvals.
//
// A session's owner is the process that holds its lock, and only the owner runs
// it. A Host's methods take a session's ID and work wherever that is: on a
// session that this process has, on an idle one, which is opened for the call
// and closed, or through the socket of its owner.
package host

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"time"

	"agent/internal/channel"
	"agent/internal/harness"
	"agent/internal/media"
	"agent/internal/tool"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

// lockPatience is how long a lock may be held by a passing reader, or by an
// owner that is starting or stopping, before the holder is reported.
const lockPatience = 5 * time.Second

// Kind says what a host's process is.
type Kind string

// The kinds of host.
const (
	Terminal  Kind = "terminal"
	Companion Kind = "companion"
	// Headless runs its own message alone, and takes only reads and deliveries from others.
	Headless Kind = "headless"
	// Background is only ever an owner's: a terminal that has left a session at work.
	Background Kind = "background"
)

// Options configures a Host.
type Options struct {
	Store *store.Store
	Kind  Kind
	// Agent returns what this process runs messages with under a setting, or why it cannot.
	Agent func(transcript.Setting) (*harness.Agent, error)
	// Setting is the command line's. It beats what a session recorded in an earlier process.
	Setting transcript.Setting
	// DefaultProfile is the one that Agent takes for a setting that names none. Empty is build.
	DefaultProfile string
	// Connectors, if not nil, returns those that can be reached now, in this process or another.
	Connectors func(context.Context) []channel.Connector
	// Outside returns what answers a connector's conversation, or why nothing does.
	Outside func(channel.Address) (*harness.Agent, error)
	// Forget, if not nil, deletes what a connector keeps of a session that is about to be purged.
	Forget func(context.Context, store.Info) error
	// SaveRule keeps an allow rule for the workspace.
	SaveRule func(rule string) error
	// Jobs, if not nil, holds the background commands of the sessions run here.
	Jobs *tool.Jobs
	// Socket starts serving other processes, if need be, and returns the socket's
	// path. If it is nil, they cannot reach the sessions that this host owns.
	Socket func() (string, error)
	// Attended says that someone answers the approvals and questions of the sessions run here.
	Attended bool
}

// Host is this process's part in its sessions.
type Host struct {
	options Options

	mu       sync.Mutex
	sessions map[string]*Session // those that are open
	chosen   map[choiceID]bool   // the Setting records that this process has written
	closed   bool
	runs     sync.WaitGroup

	approvals waiting[transcript.Approval]
	questions waiting[transcript.Question]
}

// New returns a host that has no session open.
func New(options Options) *Host {
	return &Host{options: options, sessions: map[string]*Session{}, chosen: map[choiceID]bool{}}
}

// OwnedError says that another process owns a session.
type OwnedError struct {
	ID    string
	Owner store.Owner
}

func (e *OwnedError) Error() string {
	where := map[Kind]string{
		Terminal: "open in another terminal", Companion: "running in `agent companion`", Headless: "running in `agent send`",
		Background: "running in the background of another terminal",
	}[Kind(e.Owner.Kind)]
	return fmt.Sprintf("session %s is %s (process %d)", e.ID, where, e.Owner.PID)
}

// Create makes a session and claims it. If it is still empty when it is
// released, it is deleted.
func (h *Host) Create(ctx context.Context) (*Session, error) {
	id, err := h.options.Store.Create(true)
	if err != nil {
		return nil, err
	}
	return h.Claim(ctx, id)
}

// Claim makes this process the session's owner until Release. If another is,
// the error is an *OwnedError.
func (h *Host) Claim(ctx context.Context, id string) (*Session, error) {
	var claimed *Session
	err := h.route(ctx, id, func(s *Session) error {
		claimed = s
		return s.claim()
	}, nil)
	if err != nil {
		return nil, err
	}
	return claimed, nil
}

// ClaimNext is Claim that outwaits a headless owner, which leaves when its turn
// ends. It calls waiting once if there is one.
func (h *Host) ClaimNext(ctx context.Context, id string, waiting func(*OwnedError)) (*Session, error) {
	for first := true; ; first = false {
		s, err := h.Claim(ctx, id)
		owned, ok := errors.AsType[*OwnedError](err)
		if !ok || Kind(owned.Owner.Kind) != Headless {
			return s, err
		}
		if first {
			waiting(owned)
		}
		if err := pause(ctx, 50*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// Close interrupts every run, waits for its tools to stop, and frees every lock.
func (h *Host) Close() error {
	h.mu.Lock()
	h.closed = true
	var open []*Session
	for _, s := range h.sessions {
		open = append(open, s)
	}
	h.mu.Unlock()

	for _, s := range open {
		s.shutDown()
	}
	h.runs.Wait()
	var errs []error
	for _, s := range open {
		errs = append(errs, s.journal.Close())
	}
	return errors.Join(errs...)
}

// route calls local with the session open in this process or, if another owns
// it, remote with a client of that one. With a nil remote, that is an
// *OwnedError. remote must be safe to repeat.
func (h *Host) route(ctx context.Context, id string, local func(*Session) error, remote func(wire.Client) error) error {
	for deadline, renewed := time.Now().Add(lockPatience), false; ; {
		s, err := h.open(id)
		if err == nil {
			err = local(s)
			return errors.Join(err, h.let(s))
		}
		if !errors.Is(err, store.ErrLocked) {
			return err
		}

		holder := wire.Errorf(wire.Busy, "session %s is held by another process, which does not answer", id)
		if info, _ := h.options.Store.Info(id); info.Owner != nil {
			owned := &OwnedError{id, *info.Owner}
			holder = wire.Errorf(wire.Busy, "%v, which does not answer", owned)
			switch {
			case !wire.Client(owned.Owner.Socket).Answers(ctx, lockPatience):
			case remote == nil:
				return owned
			default:
				if err = remote(wire.Client(owned.Owner.Socket)); wire.Is(err, wire.Busy) {
					holder = wire.Errorf(wire.Busy, "%v: try again when it has finished", owned)
				} else if !errors.Is(err, wire.ErrUnreachable) {
					return err
				} else if !renewed { // the owner may have left late in a long call
					deadline, renewed = time.Now().Add(lockPatience), true
				}
			}
		}
		if time.Now().After(deadline) {
			return holder
		}
		if err := pause(ctx, 10*time.Millisecond+rand.N(20*time.Millisecond)); err != nil {
			return err
		}
	}
}

// open returns the session with one more use, which let ends.
func (h *Host) open(id string) (*Session, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, errClosing
	}
	s := h.sessions[id]
	if s == nil {
		journal, err := h.options.Store.Open(id)
		if err != nil {
			return nil, err
		}
		harness.Recover(journal) // we hold the lock, so any run that is open is dead
		s = &Session{host: h, journal: journal, ready: map[string]bool{}}
		h.sessions[id] = s
	}
	s.uses++
	return s, nil
}

var errClosing = wire.Errorf(wire.Busy, "agent is shutting down")

// keep adds a use to a session that is open.
func (h *Host) keep(s *Session) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s.uses++
}

// let ends a use, and closes the session after its last.
func (h *Host) let(s *Session) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s.uses--; s.uses > 0 {
		return nil
	}
	if h.sessions[s.ID()] == s { // a released Session may be used after its successor has opened
		delete(h.sessions, s.ID())
	}
	return s.journal.Close()
}

// owner describes this process to others.
func (h *Host) owner(kind Kind) (*store.Owner, error) {
	owner := &store.Owner{PID: os.Getpid(), Kind: string(kind)}
	var err error
	if h.options.Socket != nil {
		owner.Socket, err = h.options.Socket()
	}
	return owner, err
}

// Explain gives any error of this package its code.
func Explain(err error) *wire.Error {
	explained := &wire.Error{Message: err.Error(), Code: wire.Internal}
	if coded, ok := errors.AsType[*wire.Error](err); ok {
		explained.Code = coded.Code
	} else if refused, ok := errors.AsType[*media.Error](err); ok {
		if explained.Code = wire.Unsupported; refused.TooLarge {
			explained.Code = wire.TooLarge
		}
	} else if _, ok := errors.AsType[*OwnedError](err); ok {
		explained.Code = wire.Conflict
	} else if errors.Is(err, store.ErrNotFound) {
		explained.Code = wire.NotFound
	}
	return explained
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
