package store

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"agent/internal/media"
	"agent/internal/transcript"
)

// recoverFile reports whether a file can be read, and if so lists it for the new session.
func (r *salvager) recoverFile(ref transcript.File) bool {
	if _, known := r.files[ref.ID]; known {
		return true
	}
	blob, found := r.pages.file(ref)
	if found {
		r.files[ref.ID] = blob.File
	}
	return found
}

// recoverFiles returns the files that can be read. It also returns text,
// with a line added for each file that cannot.
func (r *salvager) recoverFiles(refs []transcript.File, text string) ([]transcript.File, string) {
	kept := []transcript.File{}
	for _, ref := range refs {
		if ref.ModelCopy != nil && !r.recoverFile(*ref.ModelCopy) {
			ref.ModelCopy = nil
		}
		switch {
		case r.recoverFile(ref):
			kept = append(kept, ref)
		case ref.ModelCopy != nil:
			kept = append(kept, *ref.ModelCopy)
			r.noteLost("the file %q, whose smaller copy takes its place", ref.Name)
		default:
			text = strings.TrimPrefix(fmt.Sprintf("%s\n[%s was lost when the session's file was damaged.]", text, ref.Name), "\n")
			r.noteLost("the file %q", ref.Name)
		}
	}
	return kept, text
}

// recoverMedia recovers the files of every record, and removes the references to lost ones.
func (r *salvager) recoverMedia() {
	for _, s := range r.journal {
		before, changed := s.Files(), s.Body
		switch body := s.Body.(type) {
		case transcript.User:
			changed = r.recoverMessage(body)
		case transcript.Queued:
			changed = transcript.Queued(r.recoverMessage(transcript.User(body)))
		case transcript.Steer:
			changed = transcript.Steer(r.recoverMessage(transcript.User(body)))
		case transcript.ToolResult:
			body.Files, body.Text = r.recoverFiles(body.Files, body.Text)
			changed = body
		case transcript.Delivery:
			body.Files, body.Text = r.recoverFiles(body.Files, body.Text)
			changed = body
		case transcript.Notice:
			if body.Files != nil {
				files, text := r.recoverFiles(*body.Files, body.ForModel)
				body.Files, body.ForModel = &files, text
				changed = body
			}
		case transcript.ToolStart:
			if body.Edit != nil {
				r.recoverEdits(*body.Edit)
			}
		case transcript.Rewind:
			r.recoverEdits(body.Edits...)
		}
		if !slices.Equal(before, transcript.Event{Body: changed}.Files()) {
			s.replace(changed)
		}
	}
}

func (r *salvager) recoverMessage(message transcript.User) transcript.User {
	message.Files, message.Text = r.recoverFiles(message.Files, message.Text)
	return message
}

// recoverEdits recovers the earlier content of edited files. It keeps a reference to lost content, because
// a rewind takes a missing reference to mean that the file should be deleted.
func (r *salvager) recoverEdits(edits ...transcript.Edit) {
	for _, edit := range edits {
		if edit.Before != nil && !r.recoverFile(*edit.Before) {
			r.noteLost("an earlier content of %q, to which a rewind cannot go back", edit.Path)
		}
	}
}

// recoverOrphans delivers the media that no readable record refers to, so that they can be seen.
func (r *salvager) recoverOrphans() {
	listed, _, current := r.pages.bucket(filesBucket)
	ids := slices.Sorted(maps.Keys(listed))
	if !current {
		ids = slices.Sorted(maps.Keys(r.pages.filePages))
	}
	var orphans []transcript.File
	for _, id := range ids {
		if _, known := r.files[id]; known || !r.recoverFile(transcript.File{ID: id}) {
			continue
		}
		if kind := r.files[id].MediaType; slices.Contains(media.Delivery.Types, kind) || slices.Contains(media.Model.Types, kind) {
			orphans = append(orphans, r.files[id])
		}
	}
	for files := range slices.Chunk(orphans, media.Delivery.Files) {
		r.journal = r.journal.add(transcript.Delivery{
			ID: transcript.NewID(), Channel: transcript.WebChannel, Text: "Salvaged from a message that was lost", Files: files,
			Origin: transcript.Origin{Kind: transcript.ByScript, Session: r.ID}, Anchor: transcript.Anchor{Seq: uint64(len(r.journal))},
		})
	}
}
