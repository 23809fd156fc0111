package harness

import (
	"errors"
	"maps"
	"slices"

	"agent/internal/tool"
	"agent/internal/transcript"
	"agent/store"
)

// Revision is a file that the agent's tools have changed since some record.
type Revision struct {
	Path string
	// Created says that the file did not exist then, so restoring removes it.
	Created bool
	// Made is the diff from then to now, and Undo the reverse.
	Made, Undo string
	// Obstacle says why the file cannot be restored, if it cannot.
	Obstacle string

	then []byte
	now  tool.Snapshot
}

// step is one edit of a file. Only one whose call succeeded is known to have been made.
type step struct {
	transcript.Edit
	certain bool
}

// Revisions lists, by path, the files that differ from what they were at the record from.
func Revisions(session *store.Session, workspace string, from uint64) ([]Revision, error) {
	events, err := session.Records(max(from, 1)-1, store.End)
	if err != nil {
		return nil, err
	}
	steps := stepsOf(events)
	var revisions []Revision
	for _, path := range slices.Sorted(maps.Keys(steps)) {
		first := steps[path][0]
		r := Revision{Path: path, Created: first.Before == nil && !first.Withheld}
		lost := false
		if first.Before != nil {
			file, err := session.File(first.Before.ID)
			if lost = errors.Is(err, store.ErrNotFound); err != nil && !lost {
				return nil, err
			}
			r.then = file.Data
		}
		r.now, err = tool.Snap(workspace, path)
		switch {
		case err != nil:
			r.Obstacle = err.Error()
		case first.Withheld:
			r.Obstacle = "it held a key, so its earlier content was not kept"
		case digestOf(r.now) == first.before():
			continue
		case lost:
			r.Obstacle = "its earlier content was lost when the session's file was damaged"
		default:
			r.Made, r.Undo = session.Conceal(r.now.DiffFrom(r.then)), session.Conceal(r.now.DiffTo(r.then))
			if !explains(steps[path], digestOf(r.now)) {
				r.Obstacle = "it has also been changed by you or by a command"
			}
		}
		revisions = append(revisions, r)
	}
	return revisions, nil
}

func stepsOf(events []transcript.Event) map[string][]step {
	states := map[transcript.Anchor]transcript.State{}
	for _, e := range events {
		if result, ok := e.Body.(transcript.ToolResult); ok {
			states[result.Anchor] = result.State
		}
	}
	steps := map[string][]step{}
	for _, e := range events {
		switch body := e.Body.(type) {
		case transcript.ToolStart:
			if state := states[body.Anchor]; body.Edit != nil && state != transcript.CallFailed {
				steps[body.Edit.Path] = append(steps[body.Edit.Path], step{*body.Edit, state == transcript.CallOK})
			}
		case transcript.Rewind:
			for _, edit := range body.Edits {
				steps[edit.Path] = append(steps[edit.Path], step{Edit: edit})
			}
		}
	}
	return steps
}

// before, like digestOf and AfterSHA256, is empty for a file that does not exist.
func (s step) before() string {
	if s.Before == nil {
		return ""
	}
	return s.Before.SHA256
}

func digestOf(file tool.Snapshot) string {
	if !file.Exists {
		return ""
	}
	return store.Digest(file.Data)
}

// explains reports whether the steps alone have made the file what it is now, so
// that undoing them loses nobody else's change, not even one between two of them.
func explains(steps []step, now string) bool {
	for _, s := range slices.Backward(steps) {
		if now != s.AfterSHA256 && (s.certain || now != s.before()) {
			return false
		}
		now = s.before()
	}
	return true
}
