// Package undo works out what a session did to files, and undoes it.
//
// There are two sources, both named in the session's journal. A turn that can change files has
// two checkpoints, and its changes are the difference between them, whoever made them. What happens
// between two turns is the user's, and is in no such span. The edit and write tools also record each
// edit, and those records stand in where the checkpoints do not cover a file: one that is ignored
// or outside the workspace, or any file of a session that an earlier release wrote.
//
// A rewind is recorded in the same two ways before it changes a file. It is then one more change
// in the timeline, so undoing a rewind needs no code of its own.
//
// period.go and timeline.go read the journal. changes.go adds the changes up, and plan.go and restore.go
// take them back. edits.go does both for a file that the checkpoints do not cover. review.go describes the changes for the page.
package undo

import (
	"context"
	"errors"
	"slices"

	"agent/internal/checkpoint"
	"agent/internal/transcript"
	"agent/store"
)

// Tracker follows one session's changes to files. It keeps no state of its own.
type Tracker struct {
	Journal *store.Session
	// Workspace is absolute, with its links resolved.
	Workspace string
	// States is nil if the workspace has no checkpoints.
	States *checkpoint.Store
}

// take records the workspace as it is now. It is not cancelled, since what follows it depends on the state.
func (t Tracker) take(earlier ...checkpoint.ID) (checkpoint.ID, error) {
	return t.States.Take(context.Background(), t.Journal.ID(), earlier...)
}

// has reports whether a state is in the store. Those of a session from another machine are not.
func (t Tracker) has(state checkpoint.ID) bool {
	if t.States == nil || state == "" {
		return false
	}
	_, err := t.States.Lookup(state, ".git") // Any path will do.
	return err == nil
}

// HoldAll makes a copied session hold the states that its records name, so that they outlast the original.
func (t Tracker) HoldAll() error {
	events, err := t.Journal.Records(0, store.End)
	if err != nil {
		return err
	}
	var states []checkpoint.ID
	for _, e := range events {
		for _, name := range statesIn(e.Body) {
			states = append(states, checkpoint.ID(name))
		}
	}
	slices.Sort(states)
	states = slices.DeleteFunc(slices.Compact(states), func(state checkpoint.ID) bool { return !t.has(state) })
	if len(states) == 0 {
		return nil
	}
	// The session is still of use if its original has just been purged, or a state is damaged.
	if err := t.States.Hold(t.Journal.ID(), states...); !errors.Is(err, checkpoint.ErrMissing) {
		return err
	}
	return nil
}

// statesIn returns the names of the states in a record. Some may be empty.
func statesIn(body transcript.Body) []string {
	switch body := body.(type) {
	case transcript.ToolStart:
		return []string{body.Checkpoint}
	case transcript.ToolResult:
		return []string{body.Checkpoint}
	case transcript.Result:
		return []string{body.Checkpoint}
	case transcript.Rewind:
		return []string{body.Checkpoint, body.Target}
	case transcript.Notice:
		if body.Restored != nil {
			return []string{body.Restored.Checkpoint}
		}
	}
	return nil
}
