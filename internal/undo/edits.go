package undo

import (
	"errors"
	"slices"

	"agent/internal/checkpoint"
	"agent/internal/media"
	"agent/internal/tool"
	"agent/internal/transcript"
	"agent/store"
)

// The reasons why a file's recorded edits cannot be shown or undone.
var (
	errWithheld = errors.New("it held a key, so its earlier content was not kept")
	errLost     = errors.New("its earlier content was lost when the session's file was damaged")
	errOverlap  = errors.New("it has also been changed by you or by a command")
)

// RecordEdit returns the record of an edit that a tool is about to make, and the blobs to commit with it. first
// is the turn's first state, if it has one. The new content is kept unless the checkpoints will have it.
func (t Tracker) RecordEdit(edit tool.Edit, first checkpoint.ID) (*transcript.Edit, []store.Blob) {
	keepAfter := true
	if first != "" && !edit.Created {
		covered, _ := t.covers(edit.Path, first)
		keepAfter = !covered
	}
	record, blobs := t.editRecord(edit.Path, content{edit.Before, !edit.Created}, content{edit.After, true}, keepAfter)
	return &record, blobs
}

// editRecord returns the record of an edit, and the blobs that it names. Content that holds an API key is not kept.
func (t Tracker) editRecord(path string, before, after content, keepAfter bool) (edit transcript.Edit, blobs []store.Blob) {
	keep := func(c content) *transcript.File {
		blob := store.NewBlob(media.File{Name: path, Type: "application/octet-stream", Data: c.data})
		blobs = append(blobs, blob)
		return &blob.File
	}
	edit = transcript.Edit{Path: path, AfterSHA256: after.digest(), Withheld: t.Journal.HoldsKey(before.data)}
	if before.exists && !edit.Withheld {
		edit.Before = keep(before)
	}
	if keepAfter && after.exists && !t.Journal.HoldsKey(after.data) {
		edit.After = keep(after)
	}
	return edit, blobs
}

// content is what a file holds, or that there is no file.
type content struct {
	data   []byte
	exists bool
}

// digest is empty for a file that does not exist.
func (c content) digest() string {
	if !c.exists {
		return ""
	}
	return store.Digest(c.data)
}

// editStep is one recorded edit. It is certain to have been made only if its call succeeded.
type editStep struct {
	transcript.Edit
	seq     uint64
	certain bool
}

// withheldDigest stands for the digest of content that was not kept.
const withheldDigest = "withheld"

func (s editStep) beforeDigest() string {
	switch {
	case s.Withheld:
		return withheldDigest
	case s.Before == nil:
		return ""
	}
	return s.Before.SHA256
}

// transition is a change of a file from one digest to another.
type transition struct{ from, to string }

// editedFile is a file whose changes are known from the tools' records.
type editedFile struct {
	path string
	// now is the file as it is, unless readErr says why it cannot be read.
	now     tool.Snapshot
	readErr error
	// transitions are oldest first. Between two of them, someone else changed the file.
	transitions []transition

	contents map[string]func() ([]byte, error)
}

func (t Tracker) editedFile(line timeline, path string) editedFile {
	f := editedFile{path: path, contents: line.contents}
	f.now, f.readErr = tool.Snap(t.Workspace, path)
	steps := line.edits[path]
	for i, step := range steps {
		next := transition{step.beforeDigest(), step.AfterSHA256}
		if !step.certain && f.foundAfter(steps[i+1:]) == next.from { // The edit was never made.
			continue
		}
		if n := len(f.transitions); n > 0 && f.transitions[n-1].to == next.from {
			next.from, f.transitions = f.transitions[n-1].from, f.transitions[:n-1]
		}
		if next.from != next.to {
			f.transitions = append(f.transitions, next)
		}
	}
	return f
}

// foundAfter returns the digest that the first of the later steps found or, if there is none, the current one.
func (f editedFile) foundAfter(later []editStep) string {
	if len(later) > 0 {
		return later[0].beforeDigest()
	}
	return f.current().digest()
}

func (f editedFile) current() content { return content{f.now.Data, f.now.Exists} }

// load returns the content that has a digest. It fails with errOverlap if no record has kept it, because then
// the file's current content is all there is.
func (f editedFile) load(digest string) (content, error) {
	read, isKept := f.contents[digest]
	switch {
	case digest == "":
		return content{}, nil
	case digest == withheldDigest:
		return content{}, errWithheld
	case digest == f.current().digest():
		return f.current(), nil
	case !isKept:
		return content{}, errOverlap
	}
	data, err := read()
	return content{data, true}, err
}

// apply makes a transition in c, merging if c is not what the transition started from.
func (f editedFile) apply(c content, change transition) (content, error) {
	to, err := f.load(change.to)
	if digest := c.digest(); err != nil || digest == change.from || digest == change.to {
		return to, err
	}
	from, err := f.load(change.from)
	if err != nil {
		return c, err
	}
	merged, ok := checkpoint.Merge(from.data, to.data, c.data)
	if !ok || !from.exists || !to.exists || !c.exists {
		return c, errOverlap
	}
	return content{merged, true}, nil
}

// undone returns the file's current content without the recorded edits.
func (f editedFile) undone() (c content, err error) {
	c = f.current()
	if f.readErr != nil || c.digest() == f.transitions[0].from {
		return c, f.readErr
	}
	for _, change := range slices.Backward(f.transitions) {
		c, err = f.apply(c, transition{change.to, change.from})
		if err != nil {
			break
		}
	}
	return c, err
}

// made returns the file's content before the first edit, and that content with the recorded edits made.
// If they cannot be told from someone else's, after has both, and the error is errOverlap.
func (f editedFile) made() (before, after content, err error) {
	before, err = f.load(f.transitions[0].from)
	if err != nil {
		return content{}, content{}, err
	}
	after = before
	for _, change := range f.transitions {
		after, err = f.apply(after, change)
		if err != nil {
			break
		}
	}
	if err == nil {
		return before, after, nil
	}
	after, err = f.load(f.transitions[len(f.transitions)-1].to)
	if err != nil && f.readErr != nil {
		return content{}, content{}, f.readErr
	}
	if err != nil {
		after = f.current()
	}
	return before, after, errOverlap
}

// change describes going from one content to another. The tools never change a mode, so both have the current one.
func (f editedFile) change(before, after content) fileChange {
	version := func(c content) checkpoint.Version {
		if !c.exists {
			return checkpoint.Version{}
		}
		return checkpoint.Version{Kind: checkpoint.File, Mode: f.now.Mode(), Data: c.data}
	}
	return fileChange{
		path: f.path, size: int64(len(before.data) + len(after.data)),
		created: !before.exists && after.exists, deleted: before.exists && !after.exists,
		read: func() (checkpoint.Version, checkpoint.Version, error) { return version(before), version(after), nil },
	}
}
