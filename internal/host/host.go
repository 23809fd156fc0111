// Package host implements the session contract. It accepts input for sessions,
// queues it, starts runs, and passes approvals and questions to whoever answers them.
//
// A session's owner is the process that holds its lock, and only the owner runs it.
// A command works wherever that is: on a session that this process has open, on an
// idle session, which is opened for the command and closed again, or through the
// owner's socket. route.go makes that choice, once for all commands.
//
// Each command has one handler, which the handler's own file registers (dispatch.go).
// A session's workspace, and whether it talks with the user or with a visitor
// (role.go), are decided when the session is opened.
package host

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"agent/internal/session"
	"agent/store"
)

// Options configures a Host.
type Options struct {
	// Kind says what this process is.
	Kind session.Kind
	// Attended says that someone answers the approvals and questions of the sessions run here.
	Attended bool
	// Socket starts serving other processes, if need be, and returns the socket's
	// path. If it is nil, they cannot reach the sessions that this host owns.
	Socket func() (string, error)
	// Workspace is the default workspace. Listings and visitors are about its sessions.
	Workspace Workspace
	// Others are further workspaces whose sessions this host may run.
	Others []Workspace
	// Worktrees may be nil. Then a worktree is a folder like any other.
	Worktrees *Worktrees
}

// Host is a process's side of its sessions.
type Host struct {
	options   Options
	waiting   waitingList
	worktrees openWorktrees
	// leaving ends when the user has left and the runs are to be handed over. leave ends it.
	leaving context.Context
	leave   context.CancelFunc
	// pageDrafts makes checking a page draft's revision and replacing the draft one step.
	pageDrafts sync.Mutex
	// comments makes reading, changing and sending a session's comments one step.
	comments sync.Mutex

	mu       sync.Mutex
	sessions map[string]*openSession
	chosen   map[choiceID]bool // the Setting records that this process has written
	closed   bool
	runs     sync.WaitGroup
}

// New returns a host that has no session open.
func New(options Options) *Host {
	h := &Host{options: options, sessions: map[string]*openSession{}, chosen: map[choiceID]bool{}}
	h.waiting.changed = make(chan struct{})
	h.worktrees.byDir = map[string]*Workspace{}
	h.leaving, h.leave = context.WithCancel(context.Background())
	return h
}

// Session implements session.Host.
func (h *Host) Session(id string) session.Session { return reference{host: h, id: id} }

// Open implements session.Host.
func (h *Host) Open(ctx context.Context, target session.Open) (session.Held, error) {
	if target.ID == "" {
		workspace, found := h.workspaceAt(target.Workspace)
		if !found && target.Workspace != "" {
			if _, err := h.worktreeAt(target.Workspace); err != nil {
				return nil, err
			}
			return nil, session.Errorf(session.NotFound, "this process has not opened the workspace %s", target.Workspace)
		}
		id, err := workspace.Store.Create(true)
		if err != nil {
			return nil, err
		}
		target.ID = id
	}
	for first := true; ; first = false {
		opened := held{reference{host: h, id: target.ID}}
		err := h.route(ctx, target.ID, func(s *openSession) error {
			opened.claimed = s
			return s.claim()
		}, nil)
		if err == nil {
			return opened, nil
		}
		owned, ok := errors.AsType[*session.OwnedError](err)
		if !ok || owned.Owner != session.Headless || target.OnWait == nil {
			return nil, withCode(err)
		}
		if first {
			target.OnWait(owned)
		}
		if err := sleep(ctx, 50*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// Close interrupts every run, waits for its tools to stop, and frees every lock.
func (h *Host) Close() error {
	h.mu.Lock()
	h.closed = true
	h.mu.Unlock()

	open := h.openSessions()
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

func (h *Host) openSessions() []*openSession {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Collect(maps.Values(h.sessions))
}

// Explain is session.Explain that also knows the store's errors.
func Explain(err error) *session.Error { return session.Explain(withCode(err)) }

// withCode marks store.ErrNotFound with its code, since a front end cannot name the store's errors.
func withCode(err error) error {
	if errors.Is(err, store.ErrNotFound) && session.Explain(err).Code == session.Internal {
		return session.Errorf(session.NotFound, "%w", err)
	}
	return err
}

// sleep waits for the duration, or fails when ctx ends.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
