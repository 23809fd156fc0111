package host

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"agent/internal/project"
	"agent/internal/session"
	"agent/store"
)

// OtherWorkspace is a folder besides the default workspace that has sessions in the store.
// The most recently used session comes first.
type OtherWorkspace struct {
	Path     string
	Sessions []session.Info
}

// otherWorkspaces returns the wanted workspaces that have a session, the most recently used first.
func (h *Host) otherWorkspaces(wanted func(path string) bool) (others []OtherWorkspace) {
	for _, st := range h.store().Others() {
		if path := st.Workspace(); filepath.IsAbs(path) && wanted(path) { // the demo's workspace is a name, not a path
			if infos, _ := h.list(st); len(infos) > 0 {
				others = append(others, OtherWorkspace{path, infos})
			}
		}
	}
	slices.SortFunc(others, func(a, b OtherWorkspace) int { return b.Sessions[0].Used.Compare(a.Sessions[0].Used) })
	return others
}

// GoneWorkspaces returns the workspaces that have been renamed, moved or deleted.
// A removed worktree is not among them while its repository is there, since its sessions bring it back.
func (h *Host) GoneWorkspaces() []OtherWorkspace {
	return h.otherWorkspaces(func(path string) bool {
		if place, inWorktree := h.placeOf(path); inWorktree {
			return isGone(place.Root)
		}
		return isGone(path)
	})
}

// isGone is also true for a path that has become a link, since a workspace's path has its links resolved.
func isGone(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err == nil && resolved != path
}

// RepositoryWorkspaces returns the other workspaces in the repository that holds the default workspace.
func (h *Host) RepositoryWorkspaces() []OtherWorkspace {
	root := project.Root(h.store().Workspace())
	return h.otherWorkspaces(func(path string) bool {
		return strings.HasPrefix(path, root) && !isGone(path) && project.Root(path) == root
	})
}

// LatestInRepository is LatestAttended among the sessions of RepositoryWorkspaces.
func (h *Host) LatestInRepository() (session.Info, bool) {
	var infos []session.Info
	for _, other := range h.RepositoryWorkspaces() {
		infos = append(infos, other.Sessions...)
	}
	return latestAttended(infos)
}

// SessionsOf returns the sessions of the other workspace at path, which need not exist any more.
func (h *Host) SessionsOf(path string) []session.Info {
	for _, other := range h.otherWorkspaces(func(other string) bool { return other == path }) {
		return other.Sessions
	}
	return nil
}

// Adopt moves a session of another workspace into the default workspace, unless the session is open.
func (h *Host) Adopt(id string) error {
	err := h.store().Adopt(id)
	if err == nil {
		return h.options.Workspace.adoptCheckpoints(id)
	}
	if !errors.Is(err, store.ErrLocked) {
		return err
	}
	if info, _ := h.storedInfo(id); info.Owner != nil {
		return ownedError(id, info.Owner)
	}
	return session.Errorf(session.Busy, "session %s is held by another process: try again", id)
}
