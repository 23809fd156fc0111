package host

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

const maxTitle = 200

// List returns the workspace's sessions, the most recently used first. Each
// Owner that it gives is alive.
func (h *Host) List() ([]store.Info, error) { return list(h.options.Store) }

func list(st *store.Store) ([]store.Info, error) {
	infos, err := st.List()
	for i := range infos {
		infos[i] = current(infos[i])
	}
	// A provisional session with no owner is all that a crash left of an empty one.
	return slices.DeleteFunc(infos, func(info store.Info) bool { return info.Provisional && info.Owner == nil }), err
}

// Listings is List for showing: the trash, or all but the trash.
func (h *Host) Listings(trash bool) ([]store.Listing, error) {
	infos, err := h.List()
	listed := []store.Listing{}
	for _, info := range infos {
		if info.Trashed == trash {
			listed = append(listed, info.Listing())
		}
	}
	return listed, err
}

// Info describes a session of any workspace, as List does.
func (h *Host) Info(id string) (store.Info, error) {
	info, err := h.options.Store.Info(id)
	return current(info), err
}

func current(info store.Info) store.Info {
	if info.Owner != nil && !wire.Listening(info.Owner.Socket) {
		info.Owner = nil
	}
	return info
}

// Latest returns the user's most recently used session, if there is one.
func (h *Host) Latest() (store.Info, bool, error) { return h.first(continuable) }

// LatestAttended returns the session that a person used most recently, or else what Latest does.
func (h *Host) LatestAttended() (store.Info, bool, error) {
	infos, err := h.List()
	info, found := latestAttended(infos)
	return info, found, err
}

func latestAttended(infos []store.Info) (store.Info, bool) {
	slices.SortStableFunc(infos, func(a, b store.Info) int {
		return cmp.Or(b.LastAttended().Compare(a.LastAttended()), b.Used.Compare(a.Used))
	})
	return firstOf(infos, continuable)
}

func continuable(info store.Info) bool { return !info.Provisional || InTerminal(info) }

// LatestInTerminal returns the most recently used of the sessions that TUIs show.
func (h *Host) LatestInTerminal() (store.Info, bool, error) { return h.first(InTerminal) }

// InTerminal reports whether a TUI's process owns the session.
func InTerminal(info store.Info) bool {
	return info.Owner != nil && Kind(info.Owner.Kind) == Terminal
}

func (h *Host) first(wanted func(store.Info) bool) (store.Info, bool, error) {
	infos, err := h.List()
	info, found := firstOf(infos, wanted)
	return info, found, err
}

// firstOf passes over the sessions in the trash, and those of visitors.
func firstOf(infos []store.Info, wanted func(store.Info) bool) (store.Info, bool) {
	for _, info := range infos {
		if !info.Trashed && info.Connector == "" && wanted(info) {
			return info, true
		}
	}
	return store.Info{}, false
}

// Workspace is the folder whose sessions List gives.
func (h *Host) Workspace() string { return h.options.Store.Workspace() }

// Sweep deletes the uploads and unfinished files that have expired.
func (h *Host) Sweep() { h.options.Store.Sweep() }

// Add makes an empty session that stays, and that nobody owns.
func (h *Host) Add() (store.Info, error) {
	id, err := h.options.Store.Create(false)
	if err != nil {
		return store.Info{}, err
	}
	return h.Info(id)
}

// Update renames a session, or moves it into or out of the trash. Trashing
// interrupts its run, and stops the jobs that it has in the process that does it.
func (h *Host) Update(ctx context.Context, id string, change wire.Change) error {
	if change.Title != nil {
		change.Title = new(strings.TrimSpace(transcript.Line(*change.Title)))
		if length := utf8.RuneCountInString(*change.Title); length == 0 || length > maxTitle {
			return wire.Errorf(wire.BadRequest, "a title has 1 to %d characters", maxTitle)
		}
	}
	return h.route(ctx, id, func(s *Session) error {
		err := s.update(change)
		if err == nil && s.Info().Trashed {
			s.stopJobs()
		}
		return err
	}, func(owner wire.Client) error {
		return owner.Call(ctx, http.MethodPatch, "/api/sessions/"+id, change, nil)
	})
}

func (s *Session) update(change wire.Change) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.Info()
	if before.Owner != nil && s.host.options.Kind == Headless {
		return wire.Errorf(wire.Busy, "session %s is running", s.ID())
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
	if err != nil || before.Trashed || !s.Info().Trashed {
		return err
	}
	s.interrupt(context.Canceled)
	if s.claims > 0 {
		_, err = s.journal.Append(transcript.Notice{Text: "This session was moved to the trash. To go on: agent sessions restore " + s.ID()})
	}
	return err
}

// stopJobs waits for their end.
func (s *Session) stopJobs() {
	if jobs := s.host.options.Jobs; jobs != nil {
		for _, job := range jobs.List(s.ID()) {
			_ = jobs.Stop(s.ID(), job.ID) // one that is gone has ended
		}
	}
}

// Purge deletes a session from the disk, damaged or not, unless it has an owner.
func (h *Host) Purge(ctx context.Context, id string) error {
	if err := h.forget(ctx, id); err != nil {
		return err
	}
	err := h.route(ctx, id, func(s *Session) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		if owner := s.Info().Owner; owner != nil {
			return &OwnedError{id, *owner}
		}
		s.closing = true
		return s.journal.Purge()
	}, nil)
	if _, damaged := errors.AsType[*store.DamagedError](err); damaged {
		return h.options.Store.Remove(id)
	}
	return err
}

// Snapshot returns a copy of a session's file, which Import takes.
func (h *Host) Snapshot(ctx context.Context, id string) (io.ReadCloser, error) {
	var snapshot io.ReadCloser
	err := h.route(ctx, id, func(s *Session) (err error) {
		snapshot, err = s.journal.Snapshot()
		return err
	}, func(owner wire.Client) (err error) {
		snapshot, err = snapshotFrom(ctx, owner, id)
		return err
	})
	return snapshot, err
}

// Backup writes what Snapshot returns into file. For an idle session it makes no other copy.
func (h *Host) Backup(ctx context.Context, id string, file *os.File) error {
	var snapshot io.ReadCloser
	err := h.route(ctx, id, func(s *Session) error { return s.journal.Backup(file) }, func(owner wire.Client) (err error) {
		snapshot, err = snapshotFrom(ctx, owner, id)
		return err
	})
	if err != nil || snapshot == nil {
		return err
	}
	defer snapshot.Close()
	_, err = io.Copy(file, snapshot)
	return err
}

func snapshotFrom(ctx context.Context, owner wire.Client, id string) (io.ReadCloser, error) {
	response, err := owner.Get(ctx, "/peer/sessions/"+id+"/snapshot")
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// Salvage copies all that can be read of a session into a new one, unless it has an owner.
func (h *Host) Salvage(id string) (store.Salvaged, error) {
	path, err := h.options.Store.Path(id)
	if err != nil {
		return store.Salvaged{}, err
	}
	if owner := store.OwnerOf(path); owner != nil && wire.Listening(owner.Socket) {
		return store.Salvaged{}, &OwnedError{id, *owner}
	}
	return h.options.Store.Salvage(path)
}

// Fork copies a session's conversation and media into a new one. The queue and
// the draft stay with the original.
func (h *Host) Fork(ctx context.Context, id string) (*Session, error) {
	snapshot, err := h.Snapshot(ctx, id)
	if err != nil {
		return nil, err
	}
	defer snapshot.Close()
	forkID, err := h.options.Store.Import(snapshot, nil)
	if err != nil {
		return nil, err
	}
	fork, err := h.Claim(ctx, forkID)
	if err != nil {
		return nil, err
	}
	fork.SaveDraft("")
	queue, err := fork.journal.QueueIDs()
	err = errors.Join(err, fork.journal.SetAttached(nil))
	for _, messageID := range queue {
		err = errors.Join(err, fork.Withdraw(messageID))
	}
	err = errors.Join(err, fork.journal.Describe(func(info *store.Info) {
		info.Title = strings.TrimSpace(info.Title + " (fork)")
	}))
	if err != nil {
		return nil, errors.Join(err, fork.Release())
	}
	return fork, nil
}

// Visible says why a session cannot be shown, if it is missing, damaged or in the trash.
func (h *Host) Visible(ctx context.Context, id string) error {
	var trashed bool
	err := h.route(ctx, id, func(s *Session) error {
		trashed = s.Info().Trashed
		return nil
	}, func(wire.Client) error {
		info, err := h.options.Store.Info(id)
		trashed = info.Trashed
		return err
	})
	if trashed {
		return inTrash(id)
	}
	return err
}
