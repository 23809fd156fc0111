package host

import (
	"context"
	"time"

	"agent/internal/session"
	"agent/internal/wire"
	"agent/store"
)

// handlers has an entry for each command, by name. The functions below fill it from init.
var handlers = map[string]handler{}

type handler struct {
	zero session.Command
	run  func(context.Context, reference, session.Command) (any, error)
}

// handleUnopened registers a handler that runs in this process, and is given a
// session that may be closed or owned by another process.
func handleUnopened[C session.Returning[R], R any](fn func(reference, context.Context, C) (R, error)) {
	var zero C
	handlers[session.Name(zero)] = handler{zero, func(ctx context.Context, r reference, command session.Command) (any, error) {
		return fn(r, ctx, command.(C))
	}}
}

// handleCall registers a handler that runs with the session open. If another process
// owns the session, the command is forwarded and that process runs the handler.
// A command that the socket does not allow fails with a *session.OwnedError instead.
func handleCall[C session.Returning[R], R any](fn func(*openSession, context.Context, C) (R, error)) {
	handleUnopened(func(r reference, ctx context.Context, command C) (result R, err error) {
		if r.claimed != nil {
			return fn(r.claimed, ctx, command)
		}
		var forward func(wire.Client) error
		if session.Socket.Allows(command) {
			forward = func(owner wire.Client) error {
				if keyed, ok := any(command).(interface{ WithKey() C }); ok {
					command = keyed.WithKey()
				}
				return owner.Send(ctx, r.id, command, &result)
			}
		}
		err = r.host.route(ctx, r.id, func(s *openSession) (err error) {
			if r.host.options.Kind == session.Headless && startsRun(command) {
				return session.Errorf(session.Busy, "session %s takes no message from another process now", r.id)
			}
			result, err = fn(s, ctx, command)
			return err
		}, forward)
		return result, err
	})
}

// handle is handleCall for a command that has no result.
func handle[C session.Returning[session.None]](fn func(*openSession, context.Context, C) error) {
	handleCall(func(s *openSession, ctx context.Context, command C) (session.None, error) {
		return session.None{}, fn(s, ctx, command)
	})
}

// handleRead is handleCall for a query of the journal. It refuses a session in the trash.
func handleRead[C session.Returning[R], R any](fn func(*store.Session, C) (R, error)) {
	handleCall(func(s *openSession, _ context.Context, query C) (result R, err error) {
		if s.info().Trashed {
			return result, inTrash(s.id())
		}
		return fn(s.journal, query)
	})
}

// startsRun reports whether a command can start a run, which `agent send` does only for itself.
func startsRun(command session.Command) bool {
	switch command.(type) {
	case session.Submit, session.Resume, session.StartCompaction:
		return true
	}
	return false
}

// Command implements session.Host.
func (*Host) Command(name string) session.Command { return handlers[name].zero }

// reference implements session.Session.
type reference struct {
	host *Host
	id   string
	// claimed is set if the reference came from Open.
	claimed *openSession
}

func (r reference) ID() string { return r.id }

func (r reference) Handle(ctx context.Context, command session.Command) (any, error) {
	handler, found := handlers[session.Name(command)]
	if !found {
		return nil, session.Errorf(session.Internal, "%T has no handler", command)
	}
	result, err := handler.run(ctx, r, command)
	return result, withCode(err)
}

// held implements session.Held.
type held struct{ reference }

func (h held) Info() session.Info {
	info := publicInfo(h.claimed.info(), true)
	info.Worktree = h.claimed.workspace.Worktree
	return info
}

func (h held) Mode() session.Mode         { return session.Mode(h.claimed.currentMode().String()) }
func (h held) CompactingSince() time.Time { return h.claimed.live.compacting() }
func (h held) Changed() <-chan struct{}   { return h.claimed.live.nextChange() }
func (h held) Release() error             { return h.claimed.unclaim() }
