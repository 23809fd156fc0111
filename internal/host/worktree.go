package host

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/worktree"
	"agent/store"
)

// Worktrees lets a host list and run the sessions in the worktrees of its default workspace's repository.
type Worktrees struct {
	Git worktree.Git
	// Open returns the workspace of a place, whose folder may be gone. It is called once for each place, unless it fails.
	Open func(worktree.Place) (Workspace, error)
}

// openWorktrees holds the workspaces that Worktrees.Open has returned, by folder.
type openWorktrees struct {
	mu    sync.Mutex
	byDir map[string]*Workspace
}

// placeOf returns the place of a folder, if that is in a worktree of any repository.
func (h *Host) placeOf(dir string) (worktree.Place, bool) {
	if h.options.Worktrees == nil {
		return worktree.Place{}, false
	}
	return worktree.Find(h.options.Worktrees.Git.DataDir, dir)
}

func (h *Host) checkout() worktree.Checkout {
	return worktree.CheckoutOf(h.options.Worktrees.Git.DataDir, h.store().Workspace())
}

func (h *Host) hasWorktrees() bool {
	// The demo's workspace is a name, not a path.
	return h.options.Worktrees != nil && filepath.IsAbs(h.store().Workspace()) && h.checkout().HasHadWorktrees()
}

// ownPlace is placeOf for the worktrees of the default workspace's repository alone.
func (h *Host) ownPlace(dir string) (worktree.Place, bool) {
	place, found := h.placeOf(dir)
	return place, found && place.Checkout == h.checkout()
}

// worktreeAt returns the workspace of a folder in one of the repository's worktrees, and nil for any other folder.
func (h *Host) worktreeAt(dir string) (*Workspace, error) {
	place, found := h.ownPlace(dir)
	if !found {
		return nil, nil
	}
	h.worktrees.mu.Lock()
	defer h.worktrees.mu.Unlock()
	if opened := h.worktrees.byDir[dir]; opened != nil {
		return opened, nil
	}
	opened, err := h.options.Worktrees.Open(place)
	if err != nil {
		return nil, err
	}
	h.worktrees.byDir[dir] = &opened
	return &opened, nil
}

// withWorktreeSessions adds the sessions in the repository's worktrees to a listing of the default workspace.
// It adds none if that workspace is itself in a worktree.
func (h *Host) withWorktreeSessions(infos []session.Info) []session.Info {
	if _, inWorktree := h.placeOf(h.store().Workspace()); inWorktree || !h.hasWorktrees() {
		return infos
	}
	infos = append(infos, h.WorktreeSessions()...)
	slices.SortStableFunc(infos, func(a, b session.Info) int { return b.Used.Compare(a.Used) })
	return infos
}

// WorktreeSessions returns the sessions in the repository's worktrees, removed ones included, the most recently used first.
func (h *Host) WorktreeSessions() (infos []session.Info) {
	for _, st := range append([]*store.Store{h.store()}, h.store().Others()...) {
		if _, own := h.ownPlace(st.Workspace()); own {
			listed, _ := h.list(st) // A folder that cannot be read has no session to open.
			infos = append(infos, listed...)
		}
	}
	slices.SortStableFunc(infos, func(a, b session.Info) int { return b.Used.Compare(a.Used) })
	return infos
}

// restoreWorktree makes the session's worktree again if it is gone, and tells the user and the model. It is called with s.mu held.
func (s *openSession) restoreWorktree() error {
	place, inWorktree := s.host.placeOf(s.workspace.Store.Workspace())
	if !inWorktree {
		return nil
	}
	note, err := s.host.options.Worktrees.Git.Restore(context.Background(), place)
	if err != nil {
		return session.Errorf(session.Conflict, "%w; to continue the session in this folder, run `agent sessions adopt %s`", err, s.id())
	}
	if note != "" {
		_, err = s.journal.Append(transcript.Notice{Text: note, ForModel: "[" + note + " Changes that were not committed are not in it.]"})
	}
	return err
}
