package harness

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"agent/internal/media"
	"agent/internal/session"
	"agent/internal/tool"
	"agent/internal/transcript"
	"agent/store"
)

// Prompts returns the User records that are part of the conversation, oldest first.
func Prompts(journal *store.Session) ([]transcript.Event, error) {
	_, rewinds, err := journal.Window()
	if err != nil {
		return nil, err
	}
	prompts, err := store.All[transcript.User](journal)
	return slices.DeleteFunc(prompts, func(e transcript.Event) bool { return rewinds.Undo(e.Seq) }), err
}

// Rewind carries out a request in an idle session, and returns the prompt that it went back to. The files'
// current content is committed before any of them is changed.
func Rewind(journal *store.Session, workspace string, request session.Rewind) (prompt transcript.User, err error) {
	prompts, err := Prompts(journal)
	if err != nil {
		return prompt, err
	}
	at := slices.IndexFunc(prompts, func(e transcript.Event) bool { return e.Seq == request.To })
	if at < 0 {
		return prompt, errors.New("that prompt is no longer part of the conversation")
	}
	prompt = prompts[at].Body.(transcript.User)

	record := transcript.Rewind{To: request.To, Conversation: request.Conversation}
	if request.Conversation {
		record.Context, err = contextBefore(journal, request.To)
		if err != nil {
			return prompt, err
		}
	}
	var revisions []revision
	if request.Files {
		revisions, err = findRevisions(journal, workspace, request.To)
		if err != nil {
			return prompt, err
		}
		revisions = slices.DeleteFunc(revisions, func(r revision) bool { return slices.Contains(request.Spare, r.Path) })
	}
	var blobs []store.Blob
	for _, r := range revisions {
		if r.Obstacle != "" {
			return prompt, fmt.Errorf("nothing was rewound, as %s cannot be restored: %s", r.Path, r.Obstacle)
		}
		edit, kept := editRecord(journal, r.Path, r.current.Data, r.current.Exists)
		if !r.Created {
			edit.AfterSHA256 = store.Digest(r.earlier)
		}
		record.Edits, blobs = append(record.Edits, edit), append(blobs, kept...)
	}
	if !record.Conversation && len(record.Edits) == 0 {
		return prompt, errors.New("there is no file to restore")
	}
	if _, err := journal.Append(record, blobs...); err != nil {
		return prompt, err
	}
	for _, r := range revisions {
		if failure := r.current.Restore(r.earlier, !r.Created); failure != nil {
			if _, err := journal.Append(transcript.Notice{Text: fmt.Sprint("Not restored after all: ", failure)}); err != nil {
				return prompt, errors.Join(failure, err)
			}
		}
	}
	return prompt, nil
}

// editRecord returns the record of an edit to a file that now holds data, and the blob that preserves
// data. The caller fills in AfterSHA256. Content that holds an API key is not preserved.
func editRecord(journal *store.Session, path string, data []byte, exists bool) (transcript.Edit, []store.Blob) {
	edit := transcript.Edit{Path: path, Withheld: journal.HoldsKey(data)}
	if !exists || edit.Withheld {
		return edit, nil
	}
	blob := store.NewBlob(media.File{Name: path, Type: "application/octet-stream", Data: data})
	edit.Before = &blob.File
	return edit, []store.Blob{blob}
}

func contextBefore(journal *store.Session, seq uint64) (window transcript.Context, err error) {
	results, err := store.All[transcript.Result](journal)
	for _, e := range results {
		context := e.Body.(transcript.Result).Context
		window.Window = context.Window
		if e.Seq < seq {
			window.Tokens = context.Tokens
		}
	}
	return window, err
}

// revision is a changed file with the two contents that restoring it needs.
type revision struct {
	session.Revision
	earlier []byte
	current tool.Snapshot
}

// editStep is one edit of a file. It is certain to have been made only if its call succeeded.
type editStep struct {
	transcript.Edit
	certain bool
}

// Revisions lists the edited files whose content has changed since the record numbered from, sorted by path.
func Revisions(journal *store.Session, workspace string, from uint64) (listed []session.Revision, _ error) {
	revisions, err := findRevisions(journal, workspace, from)
	for _, r := range revisions {
		listed = append(listed, r.Revision)
	}
	return listed, err
}

func findRevisions(journal *store.Session, workspace string, from uint64) ([]revision, error) {
	events, err := journal.Records(max(from, 1)-1, store.End)
	if err != nil {
		return nil, err
	}
	steps := stepsOf(events)
	var revisions []revision
	for _, path := range slices.Sorted(maps.Keys(steps)) {
		first := steps[path][0]
		r := revision{Revision: session.Revision{Path: path, Created: first.Before == nil && !first.Withheld}}
		lost := false
		if first.Before != nil {
			file, err := journal.File(first.Before.ID)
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
			r.Made, r.Undo = journal.Conceal(r.current.DiffFrom(r.earlier)), journal.Conceal(r.current.DiffTo(r.earlier))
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
