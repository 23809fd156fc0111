package host

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

func init() {
	handle((*openSession).update)
	handleUnopened(reference.purge)
	handleCall((*openSession).snapshot)
	handleUnopened(reference.fork)
}

const maxTitle = 200

// Add implements session.Host.
func (h *Host) Add() (session.Info, error) {
	id, err := h.store().Create(false)
	if err != nil {
		return session.Info{}, err
	}
	info, err := h.storedInfo(id)
	return publicInfo(info, false), err
}

func (s *openSession) update(_ context.Context, change session.Update) error {
	if change.Title != nil {
		change.Title = new(strings.TrimSpace(transcript.Line(*change.Title)))
		if length := utf8.RuneCountInString(*change.Title); length == 0 || length > maxTitle {
			return session.Errorf(session.BadRequest, "a title has 1 to %d characters", maxTitle)
		}
	}
	err := s.commitUpdate(change)
	if err == nil && s.info().Trashed {
		for _, job := range s.workspace.Jobs.List(s.id()) {
			_ = s.workspace.Jobs.Stop(s.id(), job.ID) // this fails only for a job that has ended
		}
	}
	return err
}

func (s *openSession) commitUpdate(change session.Update) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.info()
	if before.Owner != nil && s.host.options.Kind == session.Headless {
		return session.Errorf(session.Busy, "session %s is running", s.id())
	}
	err := s.journal.Describe(func(info *store.Info) {
		info.Provisional = false
		if change.Title != nil {
			info.Title = *change.Title
		}
		if change.Trashed != nil {
			info.Trashed = *change.Trashed
		}
	})
	if err != nil || before.Trashed || !s.info().Trashed {
		return err
	}
	s.interrupt(context.Canceled)
	if s.claims > 0 {
		_, err = s.journal.Append(transcript.Notice{Text: "This session was moved to the trash. To go on: agent sessions restore " + s.id()})
	}
	return err
}

func (r reference) purge(ctx context.Context, _ session.Purge) (session.None, error) {
	// The connector's copy goes first, so that the purge can be tried again if that fails.
	// A session that is missing or has an owner is refused below.
	if info, _ := r.host.storedInfo(r.id); info.Connector != "" && info.Owner == nil {
		if err := r.workspace().ForgetVisitor(ctx, info); err != nil {
			return session.None{}, err
		}
	}
	err := r.host.route(ctx, r.id, func(s *openSession) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		if owner := s.info().Owner; owner != nil {
			return ownedError(r.id, owner)
		}
		s.closing = true
		return errors.Join(s.workspace.releaseCheckpoints(r.id), s.journal.Purge())
	}, nil)
	if _, damaged := errors.AsType[*store.DamagedError](err); damaged {
		err = errors.Join(r.workspace().releaseCheckpoints(r.id), r.host.store().Remove(r.id))
	}
	return session.None{}, err
}

func (s *openSession) snapshot(context.Context, session.Snapshot) (io.ReadCloser, error) {
	return s.journal.Snapshot()
}

func (r reference) fork(ctx context.Context, _ session.Fork) (string, error) {
	snapshot, err := session.Call(ctx, r, session.Snapshot{})
	if err != nil {
		return "", err
	}
	defer snapshot.Close()
	id, err := r.workspace().Store.Import(snapshot, nil)
	if err != nil {
		return "", err
	}
	return id, r.host.route(ctx, id, func(fork *openSession) error {
		fork.mu.Lock()
		defer fork.mu.Unlock()
		if err := fork.checkRunnable(); err != nil {
			return err
		}
		fork.journal.SaveDraft("")
		queue, err := fork.journal.QueueIDs()
		err = errors.Join(err, fork.journal.SetAttached(nil), fork.tracker().HoldAll())
		for _, messageID := range queue {
			err = errors.Join(err, fork.dequeue(messageID))
		}
		return errors.Join(err, fork.journal.Describe(func(info *store.Info) {
			info.Title = strings.TrimSpace(info.Title + " (fork)")
		}))
	}, nil)
}

// Backup writes a session's snapshot into file. For an idle session it makes no other copy.
func (h *Host) Backup(ctx context.Context, id string, file *os.File) error {
	var snapshot io.ReadCloser
	err := h.route(ctx, id, func(s *openSession) error { return s.journal.Backup(file) },
		func(owner wire.Client) error { return owner.Send(ctx, id, session.Snapshot{}, &snapshot) })
	if err != nil || snapshot == nil {
		return err
	}
	defer snapshot.Close()
	_, err = io.Copy(file, snapshot)
	return err
}

// Salvage copies all that can be read of a session into a new one, unless the session has an owner.
func (h *Host) Salvage(id string) (store.Salvaged, error) {
	path, err := h.store().Path(id)
	if err != nil {
		return store.Salvaged{}, err
	}
	if owner := store.OwnerOf(path); owner != nil && wire.Listening(owner.Socket) {
		return store.Salvaged{}, ownedError(id, owner)
	}
	return h.store().Salvage(path)
}
