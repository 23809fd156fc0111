package harness

import (
	"errors"
	"maps"
	"slices"

	"agent/internal/tool"
	"agent/internal/transcript"
	"agent/store"
)

// Revision compares a file that the agent's tools have changed with its content at an earlier record.
type Revision struct {
	Path string
	// Created says that the file did not exist at that record, so restoring it means removing it.
	Created bool
	// Made is the diff from the earlier content to the current one, and Undo is the reverse.
	Made, Undo string
	// Obstacle says why the file cannot be restored, if it cannot.
	Obstacle string

	earlier []byte
	current tool.Snapshot
}

// editStep is one edit of a file. It is certain to have been made only if its call succeeded.
type editStep struct {
	transcript.Edit
	certain bool
}

// Revisions lists the edited files whose content has changed since the record numbered from, sorted by path.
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
			lost = errors.Is(err, store.ErrNotFound)
			if err != nil && !lost {
				return nil, err
			}
			r.earlier = file.Data
		}
		r.current, err = tool.Snap(workspace, path)
		switch {
		case err != nil:
			r.Obstacle = err.Error()
		case first.Withheld:
			r.Obstacle = "it held a key, so its earlier content was not kept"
		case digestOf(r.current) == first.before():
			continue
		case lost:
			r.Obstacle = "its earlier content was lost when the session's file was damaged"
		default:
			r.Made, r.Undo = session.Conceal(r.current.DiffFrom(r.earlier)), session.Conceal(r.current.DiffTo(r.earlier))
			if !accountFor(steps[path], digestOf(r.current)) {
				r.Obstacle = "it has also been changed by you or by a command"
			}
		}
		revisions = append(revisions, r)
	}
	return revisions, nil
}

func stepsOf(events []transcript.Event) map[string][]editStep {
	states := map[transcript.Anchor]transcript.State{}
	for _, e := range events {
		if result, ok := e.Body.(transcript.ToolResult); ok {
			states[result.Anchor] = result.State
		}
	}
	steps := map[string][]editStep{}
	for _, e := range events {
		switch body := e.Body.(type) {
		case transcript.ToolStart:
			if state := states[body.Anchor]; body.Edit != nil && state != transcript.CallFailed {
				steps[body.Edit.Path] = append(steps[body.Edit.Path], editStep{*body.Edit, state == transcript.CallOK})
			}
		case transcript.Rewind:
			for _, edit := range body.Edits {
				steps[edit.Path] = append(steps[edit.Path], editStep{Edit: edit})
			}
		}
	}
	return steps
}

// before returns the file's digest before the edit. Like digestOf, it is empty for a file that does not exist.
func (s editStep) before() string {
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

// accountFor reports whether the steps alone lead to the file's current digest, now. If they do, undoing
// them loses nobody else's change, not even one made between two steps.
func accountFor(steps []editStep, now string) bool {
	for _, s := range slices.Backward(steps) {
		if now != s.AfterSHA256 && (s.certain || now != s.before()) {
			return false
		}
		now = s.before()
	}
	return true
}
