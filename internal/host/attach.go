package host

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"agent/internal/media"
	"agent/internal/tool"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

const maxName = 255

// Upload stages a file for one of a session's messages.
func (h *Host) Upload(ctx context.Context, id, name string, body io.Reader) (transcript.File, error) {
	if strings.TrimSpace(name) == "" || len(name) > maxName {
		return transcript.File{}, wire.Errorf(wire.BadRequest, "an upload needs a name of 1 to %d bytes", maxName)
	}
	if err := h.Visible(ctx, id); err != nil {
		return transcript.File{}, err
	}
	file, err := media.Model.Read(name, body)
	if err != nil {
		return transcript.File{}, err
	}
	// A damaged image is refused now, while the user still has it at hand.
	if _, err := media.Attach(file); err != nil {
		return transcript.File{}, err
	}
	upload := store.NewBlob(file).File
	if upload.ID, err = h.options.Store.Stage(id, file); errors.Is(err, store.ErrTooManyUploads) {
		err = wire.Errorf(wire.Conflict, "%v", err)
	}
	return upload, err
}

// Unstage deletes an upload that will not be sent.
func (h *Host) Unstage(id, uploadID string) error { return h.options.Store.Unstage(id, uploadID) }

// AttachToDraft moves uploads into the draft of the TUI that shows the session.
func (h *Host) AttachToDraft(ctx context.Context, id string, uploads wire.Uploads) error {
	return h.route(ctx, id, func(s *Session) error { return s.attach(uploads.Uploads) }, func(owner wire.Client) error {
		return owner.Call(ctx, http.MethodPost, "/api/sessions/"+id+"/draft", uploads, nil)
	})
}

func (s *Session) attach(uploadIDs []string) error {
	if len(uploadIDs) == 0 {
		return wire.Errorf(wire.BadRequest, "there is nothing to attach")
	}
	uploads, err := s.staged(uploadIDs)
	if err != nil {
		return err
	}
	if err = s.attachFiles(uploads); err == nil {
		s.unstage(uploadIDs)
	}
	return err
}

// Attach adds the image or PDF at path to the draft, unless that has it already.
func (s *Session) Attach(path string) error {
	path, err := tool.Find(s.Info().Workspace, path)
	if err != nil {
		return err
	}
	file, err := media.Model.Open(path)
	if err != nil {
		return err
	}
	digest := store.Digest(file.Data)
	if slices.ContainsFunc(s.journal.Attached(), func(has transcript.File) bool { return has.SHA256 == digest && has.Name == file.Name }) {
		return nil
	}
	return s.attachFiles([]media.File{file})
}

func (s *Session) attachFiles(originals []media.File) error {
	attachments, err := s.size(originals)
	if err != nil {
		return err
	}
	files, blobs := store.Attach(attachments)

	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.runnable(); err != nil {
		return err
	}
	if s.host.options.Kind != Terminal || s.claims == 0 {
		return wire.Errorf(wire.Conflict, "no terminal has this session open")
	}
	files = slices.Concat(s.journal.Attached(), files)
	if err := s.takes(len(files)); err != nil {
		return err
	}
	return s.journal.SetAttached(files, blobs...)
}

// copies reads a message's files anew, to be stored under other IDs.
func (s *Session) copies(refs []transcript.File) ([]media.Attachment, error) {
	var attachments []media.Attachment
	for _, ref := range refs {
		file, err := s.journal.File(ref.ID)
		if err != nil {
			return nil, err
		}
		attachment, err := media.Attach(file)
		if err != nil {
			return nil, err
		}
		attachments = append(attachments, attachment)
	}
	return attachments, nil
}

// Detach takes a file out of the draft.
func (s *Session) Detach(fileID string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.journal.SetAttached(slices.DeleteFunc(slices.Clone(s.journal.Attached()),
		func(file transcript.File) bool { return file.ID == fileID }))
}

func (s *Session) staged(uploadIDs []string) ([]media.File, error) {
	if err := s.takes(len(uploadIDs)); err != nil {
		return nil, err
	}
	var files []media.File
	for _, id := range uploadIDs {
		file, err := s.host.options.Store.Staged(s.ID(), id)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (s *Session) unstage(uploadIDs []string) {
	for _, id := range uploadIDs {
		_ = s.host.Unstage(s.ID(), id) // one that stays expires
	}
}

// takes says why the model cannot be given so many files, if it cannot.
func (s *Session) takes(files int) error {
	if files == 0 {
		return nil
	}
	if files > media.Model.Files {
		return wire.Errorf(wire.TooLarge, "a message has at most %d files", media.Model.Files)
	}
	if agent, err := s.Agent(); err == nil && !agent.Images {
		return wire.Errorf(wire.Unsupported, "%s takes no images or PDFs: leave out the attachment, or choose another model", agent.Name)
	}
	return nil
}

// size makes sure that the model can take the files, with smaller copies if need be.
func (s *Session) size(files []media.File) ([]media.Attachment, error) {
	if err := s.takes(len(files)); err != nil {
		return nil, err
	}
	var attachments []media.Attachment
	for _, file := range files {
		attachment, err := media.Attach(file)
		if err != nil {
			return nil, err
		}
		attachments = append(attachments, attachment)
	}
	return attachments, nil
}
