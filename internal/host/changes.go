package host

import (
	"context"

	"agent/internal/checkpoint"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/undo"
)

func init() {
	handleCall((*openSession).readChanges)
	handleCall((*openSession).readChangedTurns)
	handleCall((*openSession).readPatch)
	handleCall((*openSession).readReview)
	handleCall((*openSession).readFileChange)
}

// Checkpoints finds the recorded states of workspaces.
type Checkpoints interface {
	// Of returns the folder and the store of the workspace that a session has recorded, which
	// may be one that the host cannot run. The store is nil if there is none.
	Of(workspace string) (dir string, states *checkpoint.Store)
	// Release deletes the states that only this session holds.
	Release(sessionID string) error
}

func (w *Workspace) releaseCheckpoints(sessionID string) error {
	if w.Checkpoints == nil {
		return nil
	}
	return w.Checkpoints.Release(sessionID)
}

// adoptCheckpoints moves the states of a session that has come from another workspace.
func (w *Workspace) adoptCheckpoints(sessionID string) error {
	if w.Checkpoints == nil {
		return nil
	}
	_, states := w.Checkpoints.Of(w.Store.Workspace())
	return states.Adopt(sessionID)
}

// tracker returns the tracker of the session's changes to files.
func (s *openSession) tracker() undo.Tracker {
	t := undo.Tracker{Journal: s.journal, Workspace: s.info().Workspace}
	if s.workspace.Checkpoints != nil {
		t.Workspace, t.States = s.workspace.Checkpoints.Of(t.Workspace)
	}
	return t
}

func (s *openSession) readChanges(_ context.Context, query session.ReadChanges) (session.Revisions, error) {
	return s.tracker().Changes(query.Scope)
}

func (s *openSession) readChangedTurns(context.Context, session.ReadChangedTurns) ([]transcript.Event, error) {
	return s.tracker().ChangedTurns()
}

func (s *openSession) readPatch(context.Context, session.ReadPatch) (session.Patch, error) {
	return s.tracker().Patch()
}

func (s *openSession) readReview(_ context.Context, query session.ReadReview) (session.Review, error) {
	return s.tracker().Review(query.Turn)
}

func (s *openSession) readFileChange(_ context.Context, query session.ReadFileChange) (session.FileChange, error) {
	return s.tracker().FileChange(query.Turn, query.Path)
}
