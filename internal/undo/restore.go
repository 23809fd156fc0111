package undo

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"agent/internal/checkpoint"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

// maxNamedFiles limits the paths in a Rewind record, which every turn reads, and in a notice of failures.
const maxNamedFiles = 20

// Restore undoes the changes in a scope, except for those to the spared paths. It completes record and commits it
// before it changes any file, and by then both what the files hold and what they are to hold are on disk.
func (t Tracker) Restore(record transcript.Rewind, scope session.Scope, spare []string) error {
	p, err := t.plan(scope, spare)
	if err != nil {
		return err
	}
	for _, file := range p.files {
		if file.problem != nil {
			return fmt.Errorf("nothing was rewound, as %s cannot be restored: %w", file.path, file.problem)
		}
	}
	if len(p.files)+p.folders == 0 {
		if !record.Conversation {
			return errors.New("there is no file to restore")
		}
		_, err := t.Journal.Append(record)
		return err
	}
	if err := t.commitPlan(record, p); err != nil {
		return err
	}

	outcome := transcript.Notice{Restored: &transcript.Restored{Checkpoint: string(p.span.To)}}
	if failures := t.carryOut(p); len(failures) > 0 {
		outcome.Restored = &transcript.Restored{Checkpoint: string(t.reached(p.span)), Unfinished: true}
		outcome.Text = "Not restored after all: " + strings.Join(failures[:min(len(failures), maxNamedFiles)], "; ")
		if more := len(failures) - maxNamedFiles; more > 0 {
			outcome.Text += fmt.Sprint("; and ", more, " more")
		}
	}
	_, err = t.Journal.Append(outcome)
	return err
}

func (t Tracker) commitPlan(record transcript.Rewind, p plan) error {
	if p.span.To != "" {
		if err := t.States.Hold(t.Journal.ID(), p.span.To); err != nil {
			return err
		}
	}
	record.Checkpoint, record.Target, record.Count = string(p.span.From), string(p.span.To), len(p.files)
	for _, file := range p.files[:min(len(p.files), maxNamedFiles)] {
		record.Paths = append(record.Paths, file.path)
	}
	var blobs []store.Blob
	for _, planned := range p.edits {
		edit, contents := t.editRecord(planned.path, planned.current(), planned.target, true)
		record.Edits, blobs = append(record.Edits, edit), append(blobs, contents...)
	}
	_, err := t.Journal.Append(record, blobs...)
	return err
}

// carryOut changes the files, and describes each failure.
func (t Tracker) carryOut(p plan) (failures []string) {
	// The edits go first, so that a folder which holds nothing but an ignored file is empty in time to be removed.
	for _, planned := range p.edits {
		if err := planned.now.Restore(planned.target.data, planned.target.exists); err != nil {
			failures = append(failures, err.Error())
		}
	}
	if p.span.To == "" {
		return failures
	}
	problems, err := t.States.Restore(p.span.From, p.span.To)
	for _, problem := range problems {
		failures = append(failures, problem.Path+": "+problem.Why)
	}
	if err != nil {
		failures = append(failures, err.Error())
	}
	return failures
}

// reached returns the state that an unfinished restore has come to, or "" if that cannot be told. It counts
// only what the restore can have done, so a file that the user has edited since is taken to be unrestored.
func (t Tracker) reached(restore checkpoint.Span) checkpoint.ID {
	if !t.has(restore.From) {
		return ""
	}
	now, err := t.take(restore.From, restore.To)
	if err != nil {
		return ""
	}
	byRestore := func(path string) bool {
		before, beforeErr := t.States.Lookup(restore.From, path)
		target, targetErr := t.States.Lookup(restore.To, path)
		found, foundErr := t.States.Lookup(now, path)
		// A path is absent for a moment while it changes from a file to a folder, or back.
		between := found.Kind == checkpoint.Absent && before.Kind != target.Kind
		return errors.Join(beforeErr, targetErr, foundErr) == nil && before != target && (found == target || between)
	}
	state, _, err := t.States.Apply(restore.From, []checkpoint.Span{{From: restore.From, To: now}}, checkpoint.Choice{Only: byRestore})
	if err != nil || t.States.Hold(t.Journal.ID(), state) != nil {
		return ""
	}
	return state
}

// lastRestore returns the last rewind, if it changes files and no turn has begun since, and its outcome if it has one.
func (t Tracker) lastRestore() (rewind transcript.Rewind, outcome *transcript.Restored, found bool) {
	rewind, seq, err := store.Last[transcript.Rewind](t.Journal)
	if err != nil || rewind.Count == 0 && rewind.Target == "" { // Whoever reads the journal next reports an error.
		return rewind, nil, false
	}
	if _, prompt, err := store.Last[transcript.User](t.Journal); err != nil || prompt > seq {
		return rewind, nil, false
	}
	events, err := t.Journal.Records(seq, store.End)
	for _, e := range slices.Backward(events) {
		if notice, ok := e.Body.(transcript.Notice); ok && notice.Restored != nil {
			return rewind, notice.Restored, true
		}
	}
	return rewind, nil, err == nil
}

// RecoverRestore records how far a restore had come when its process died, and tells the user. It changes no file.
func (t Tracker) RecoverRestore() {
	rewind, outcome, found := t.lastRestore()
	if !found || outcome != nil {
		return
	}
	reached := t.reached(checkpoint.Span{From: checkpoint.ID(rewind.Checkpoint), To: checkpoint.ID(rewind.Target)})
	_, _ = t.Journal.Append(transcript.Notice{ // If this fails, the next process to open the session tries again.
		Text:     "The agent stopped while it was restoring files. Nothing is lost: /rewind finishes or undoes that.",
		Restored: &transcript.Restored{Checkpoint: string(reached), Unfinished: true},
	})
}

// RestoreIsUnfinished reports whether the last rewind has left files unrestored, and no turn has begun since.
// A revert does not count, since it has only one file, which can be reverted again.
func (t Tracker) RestoreIsUnfinished() bool {
	rewind, outcome, found := t.lastRestore()
	return found && !rewind.Revert && (outcome == nil || outcome.Unfinished)
}
