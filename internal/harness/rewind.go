package harness

import (
	"errors"
	"fmt"
	"slices"

	"agent/internal/media"
	"agent/internal/transcript"
	"agent/store"
)

// Rewinding is a request to take the conversation, the files or both back to just before a prompt.
type Rewinding struct {
	// To is the sequence number of one of Prompts.
	To           uint64
	Conversation bool
	Files        bool
	// Spare names the files to leave as they are. If any other file has an Obstacle, nothing is rewound.
	Spare []string
}

// Prompts returns the User records that are part of the conversation, oldest first.
func Prompts(session *store.Session) ([]transcript.Event, error) {
	_, rewinds, err := session.Window()
	if err != nil {
		return nil, err
	}
	prompts, err := store.All[transcript.User](session)
	return slices.DeleteFunc(prompts, func(e transcript.Event) bool { return rewinds.Undo(e.Seq) }), err
}

// Rewind carries out a request in an idle session, and returns the prompt that it went back to. The files'
// current content is committed before any of them is changed.
func Rewind(session *store.Session, workspace string, request Rewinding) (prompt transcript.User, err error) {
	prompts, err := Prompts(session)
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
		record.Context, err = contextBefore(session, request.To)
		if err != nil {
			return prompt, err
		}
	}
	var revisions []Revision
	if request.Files {
		revisions, err = Revisions(session, workspace, request.To)
		if err != nil {
			return prompt, err
		}
		revisions = slices.DeleteFunc(revisions, func(r Revision) bool { return slices.Contains(request.Spare, r.Path) })
	}
	var blobs []store.Blob
	for _, r := range revisions {
		if r.Obstacle != "" {
			return prompt, fmt.Errorf("nothing was rewound, as %s cannot be restored: %s", r.Path, r.Obstacle)
		}
		edit, kept := editRecord(session, r.Path, r.current.Data, r.current.Exists)
		if !r.Created {
			edit.AfterSHA256 = store.Digest(r.earlier)
		}
		record.Edits, blobs = append(record.Edits, edit), append(blobs, kept...)
	}
	if !record.Conversation && len(record.Edits) == 0 {
		return prompt, errors.New("there is no file to restore")
	}
	if _, err := session.Append(record, blobs...); err != nil {
		return prompt, err
	}
	for _, r := range revisions {
		if failure := r.current.Restore(r.earlier, !r.Created); failure != nil {
			if _, err := session.Append(transcript.Notice{Text: fmt.Sprint("Not restored after all: ", failure)}); err != nil {
				return prompt, errors.Join(failure, err)
			}
		}
	}
	return prompt, nil
}

// editRecord returns the record of an edit to a file that now holds data, and the blob that preserves
// data. The caller fills in AfterSHA256. Content that holds an API key is not preserved.
func editRecord(session *store.Session, path string, data []byte, exists bool) (transcript.Edit, []store.Blob) {
	edit := transcript.Edit{Path: path, Withheld: session.HoldsKey(data)}
	if !exists || edit.Withheld {
		return edit, nil
	}
	blob := store.NewBlob(media.File{Name: path, Type: "application/octet-stream", Data: data})
	edit.Before = &blob.File
	return edit, []store.Blob{blob}
}

func contextBefore(session *store.Session, seq uint64) (window transcript.Context, err error) {
	results, err := store.All[transcript.Result](session)
	for _, e := range results {
		context := e.Body.(transcript.Result).Context
		window.Window = context.Window
		if e.Seq < seq {
			window.Tokens = context.Tokens
		}
	}
	return window, err
}
