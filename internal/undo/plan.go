package undo

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"agent/internal/checkpoint"
	"agent/internal/session"
)

// plan is what undoing some changes would do to the files as they are now.
type plan struct {
	// span leads from the workspace's current state to the one to restore. It is zero if the two do not differ.
	span checkpoint.Span
	// edits are for the files that the checkpoints do not cover.
	edits []plannedEdit
	// files lists the changes of both kinds, and those that cannot be made, sorted by path.
	files   []fileChange
	folders int
	caveats []string
}

type plannedEdit struct {
	editedFile
	target content
}

// Preview returns what undoing the changes in a scope would do.
func (t Tracker) Preview(scope session.Scope) (session.Revisions, error) {
	p, err := t.plan(scope, nil)
	if err != nil {
		return session.Revisions{}, err
	}
	files, err := t.describe(p.files)
	return session.Revisions{Files: files, Folders: p.folders, Caveats: p.caveats}, err
}

// plan works out how to undo the changes in a scope, except for those to the spared paths. It changes no file.
func (t Tracker) plan(scope session.Scope, spare []string) (p plan, _ error) {
	line, err := t.readTimeline(scope)
	if err != nil {
		return p, err
	}
	spared := map[string]bool{}
	for _, path := range spare {
		spared[path] = true
	}
	wanted := func(path string) bool { return !spared[path] && (scope.Path == "" || path == scope.Path) }
	if len(line.spans) > 0 {
		if err := t.planSpans(&p, line, func(path string) bool { return wanted(path) && line.bySpans(path) }); err != nil {
			return p, err
		}
	}
	for _, path := range slices.DeleteFunc(line.editedPaths(), func(path string) bool { return !wanted(path) }) {
		edited := t.editedFile(line, path)
		if len(edited.transitions) == 0 {
			continue
		}
		target, err := edited.undone()
		switch {
		case err != nil:
			p.files = append(p.files, unknownChange(path, err))
		case target.digest() != edited.current().digest():
			p.edits = append(p.edits, plannedEdit{edited, target})
			p.files = append(p.files, edited.change(edited.current(), target))
		}
	}
	sortByPath(p.files)
	p.caveats = t.caveats(line)
	return p, nil
}

func (t Tracker) planSpans(p *plan, line timeline, wanted func(path string) bool) error {
	now, err := t.take(line.states()...)
	if err != nil {
		return err
	}
	target, problems, err := t.States.Apply(now, line.backwards(), checkpoint.Choice{Only: wanted})
	if err != nil {
		return err
	}
	diff, err := t.States.Compare(now, target)
	if err != nil {
		return err
	}
	vanished, err := t.States.Vanished(line.spans)
	if err != nil {
		return err
	}
	for _, change := range diff.Files {
		file := t.storedChange(change)
		// The restore would delete or replace such a file, and could not bring it back under its old name.
		if origin := vanished.OldNameOf(filepath.Join(t.Workspace, change.Path)); origin != "" {
			file = unknownChange(change.Path, fmt.Errorf("it was renamed from %s, which checkpoints leave out, so this is the only copy", origin))
		}
		p.files = append(p.files, file)
	}
	for _, problem := range problems {
		p.files = append(p.files, unknownChange(problem.Path, errors.New(problem.Why)))
	}
	p.folders = len(diff.Folders)
	if len(diff.Files)+len(diff.Folders) > 0 {
		p.span = checkpoint.Span{From: now, To: target}
	}
	return nil
}
