package undo

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"agent/internal/checkpoint"
	"agent/internal/ignore"
	"agent/internal/session"
	"agent/internal/transcript"
)

// fileChange is the change of one file, from either source.
type fileChange struct {
	path             string
	created, deleted bool
	// size is that of both versions, which read loads.
	size int64
	read func() (before, after checkpoint.Version, err error)
	// problem says why the change is not known exactly, or cannot be undone. The versions may then be empty.
	problem error
}

func (t Tracker) storedChange(change checkpoint.Change) fileChange {
	return fileChange{
		path: change.Path, size: change.Before.Size + change.After.Size,
		created: change.Before.Kind == checkpoint.Absent, deleted: change.After.Kind == checkpoint.Absent,
		read: func() (checkpoint.Version, checkpoint.Version, error) {
			before, beforeErr := t.States.Read(change.Before)
			after, afterErr := t.States.Read(change.After)
			return before, after, errors.Join(beforeErr, afterErr)
		},
	}
}

// unknownChange is a change of which only a problem is known.
func unknownChange(path string, problem error) fileChange {
	return fileChange{path: path, problem: problem, read: func() (before, after checkpoint.Version, _ error) { return before, after, nil }}
}

func sortByPath(files []fileChange) {
	slices.SortStableFunc(files, func(a, b fileChange) int { return strings.Compare(a.path, b.path) })
}

// madeIn returns the sum of a timeline's changes, sorted by path.
func (t Tracker) madeIn(line timeline) (files []fileChange, _ error) {
	stored, err := t.sumOfSpans(line)
	if err != nil {
		return nil, err
	}
	for _, change := range stored {
		if line.bySpans(change.Path) {
			files = append(files, t.storedChange(change))
		}
	}
	for _, path := range line.editedPaths() {
		edited := t.editedFile(line, path)
		if len(edited.transitions) == 0 {
			continue
		}
		before, after, err := edited.made()
		switch {
		case err != nil && !errors.Is(err, errOverlap):
			files = append(files, unknownChange(path, err))
		case before.digest() != after.digest():
			change := edited.change(before, after)
			change.problem = err
			files = append(files, change)
		}
	}
	sortByPath(files)
	return files, nil
}

// sumOfSpans adds up the spans, without what the user changed between them. The sum starts from the first state, so
// that its patch applies to the workspace as the session found it. That cannot work for a file in which the agent built on
// the user's edit, so such a file's change ends at the last state instead, and starts with the user's edit already made.
func (t Tracker) sumOfSpans(line timeline) ([]checkpoint.Change, error) {
	if len(line.spans) == 0 {
		return nil, nil
	}
	first := line.spans[0]
	end, problems, err := t.States.Apply(first.To, line.spans[1:], checkpoint.Choice{Only: line.bySpans})
	if err != nil {
		return nil, err
	}
	forwards, err := t.States.Compare(first.From, end)
	if err != nil || len(problems) == 0 {
		return forwards.Files, err
	}

	entangled := map[string]bool{}
	for _, problem := range problems {
		entangled[problem.Path] = true
	}
	isEntangled := func(path string) bool { return entangled[path] }
	start, _, err := t.States.Apply(line.lastState(), line.backwards(), checkpoint.Choice{Only: isEntangled, Force: isEntangled})
	if err != nil {
		return nil, err
	}
	backwards, err := t.States.Compare(start, line.lastState())
	return append(slices.DeleteFunc(forwards.Files, func(c checkpoint.Change) bool { return entangled[c.Path] }), backwards.Files...), err
}

// Changes returns what the agent changed, for people to read.
func (t Tracker) Changes(scope session.Scope) (session.Revisions, error) {
	line, err := t.readTimeline(scope)
	if err != nil {
		return session.Revisions{}, err
	}
	files, err := t.madeIn(line)
	if err != nil {
		return session.Revisions{}, err
	}
	revisions, err := t.describe(slices.DeleteFunc(files, func(f fileChange) bool { return scope.Path != "" && f.path != scope.Path }))
	for i, r := range revisions { // Here a problem keeps nothing from being restored.
		if r.Obstacle != "" {
			revisions[i].Remark, revisions[i].Obstacle = r.Obstacle, ""
		}
	}
	return session.Revisions{Files: revisions, Caveats: t.caveats(line)}, err
}

// Patch returns all of the session's changes to the workspace, in git's format.
func (t Tracker) Patch() (session.Patch, error) {
	line, err := t.readTimeline(session.Scope{})
	if err != nil {
		return session.Patch{}, err
	}
	files, err := t.madeIn(line)
	if err != nil {
		return session.Patch{}, err
	}
	var patch bytes.Buffer
	caveats := t.caveats(line)
	for _, file := range files {
		before, after, err := file.read()
		if err != nil {
			return session.Patch{}, err
		}
		why := t.unfitForPatch(line, file)
		if t.Journal.HoldsKey(before.Data) || t.Journal.HoldsKey(after.Data) {
			why = "it holds a key"
		}
		if why != "" {
			caveats = append(caveats, fmt.Sprintf("%s changed, but is not in the patch: %s.", file.path, why))
			continue
		}
		if file.problem != nil {
			caveats = append(caveats, fmt.Sprintf("The patch of %s is not the agent's alone: %v.", file.path, file.problem))
		}
		patch.WriteString(checkpoint.NewPatch(file.path, before, after).Text)
	}
	// Git takes a patch's paths from the repository's root. In a subfolder it skips them all, and says nothing.
	if folder, err := filepath.Rel(ignore.RootOf(t.Workspace), t.Workspace); err == nil && folder != "." && patch.Len() > 0 {
		caveats = append(caveats, fmt.Sprintf("The workspace is a subfolder of its repository, so git apply needs --directory=%s", filepath.ToSlash(folder)))
	}
	return session.Patch{Data: patch.Bytes(), Caveats: caveats}, nil
}

// unfitForPatch says why a file's change must stay out of a patch, or returns "". Git refuses a whole
// patch for one path that is outside the work tree, and a patch is made to be passed on.
func (t Tracker) unfitForPatch(line timeline, file fileChange) string {
	switch {
	case !filepath.IsLocal(file.path):
		return "it is outside the workspace"
	case line.uncovered[file.path] == checkpoint.Internal || slices.Contains(strings.Split(file.path, "/"), ".git"):
		return "it is " + string(checkpoint.Internal)
	case t.isSecret(line, file.path):
		return "it is secret"
	case file.problem != nil && !errors.Is(file.problem, errOverlap):
		return file.problem.Error()
	}
	return ""
}

// caveats says what a timeline does not cover.
func (t Tracker) caveats(line timeline) (sentences []string) {
	const maxNamed = 20
	if line.missing {
		sentences = append(sentences, "Some checkpoints are missing here, so for those turns only what edit and write changed is known.")
	}
	if len(line.leftOut) > 0 {
		sentences = append(sentences, "Changed, but left out of the checkpoints: "+transcript.ListLeftOut(line.leftOut, maxNamed)+".")
	}
	if len(line.spans) == 0 {
		return sentences
	}
	// A change inside a folder that is left out goes unnoticed, so those folders are named whether or not they changed.
	omissions, _ := t.States.Omissions(line.lastState()) // Without the list, the changes are still worth showing.
	folders := slices.DeleteFunc(leftOutOf(omissions), func(out transcript.LeftOut) bool {
		return !strings.HasSuffix(out.Path, "/") || slices.Contains(line.leftOut, out)
	})
	if len(folders) > 0 {
		sentences = append(sentences, "What commands did in these folders is not known: "+transcript.ListLeftOut(folders, maxNamed)+".")
	}
	return sentences
}
