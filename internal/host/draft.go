package host

import (
	"cmp"
	"context"
	"slices"

	"agent/internal/media"
	"agent/internal/session"
	"agent/internal/tool"
	"agent/internal/transcript"
	"agent/store"
)

func init() {
	handleCall((*openSession).readDraft)
	handle((*openSession).saveDraft)
	handle((*openSession).remember)
	handleCall((*openSession).readHistory)
	handle((*openSession).attach)
	handle((*openSession).attachUploads)
	handle((*openSession).detach)
}

func (s *openSession) readDraft(context.Context, session.ReadDraft) (session.Draft, error) {
	return session.Draft{Text: s.journal.Draft(), Folds: s.journal.Folds()}, nil
}

func (s *openSession) saveDraft(_ context.Context, command session.SaveDraft) error {
	s.journal.SaveDraft(command.Draft.Text, command.Draft.Folds...)
	return nil
}

func (s *openSession) remember(_ context.Context, command session.Remember) error {
	return s.journal.Remember(command.Text)
}

func (s *openSession) readHistory(context.Context, session.ReadHistory) ([]string, error) {
	return s.workspace.Store.History(), nil
}

func (s *openSession) attach(_ context.Context, command session.Attach) error {
	path, err := tool.Find(s.info().Workspace, command.Path)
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

func (s *openSession) attachUploads(_ context.Context, command session.AttachUploads) error {
	if len(command.Uploads) == 0 {
		return session.Errorf(session.BadRequest, "there is nothing to attach")
	}
	uploads, err := s.readUploads(command.Uploads)
	if err == nil {
		err = s.attachFiles(uploads)
	}
	if err == nil {
		s.deleteUploads(command.Uploads)
	}
	return err
}

func (s *openSession) attachFiles(originals []media.File) error {
	files, blobs, err := prepareFiles(originals)
	if err := cmp.Or(s.checkFileCount(len(originals)), err); err != nil {
		return err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.checkRunnable(); err != nil {
		return err
	}
	if !s.inTerminal() || s.claims == 0 {
		return session.Errorf(session.Conflict, "no terminal has this session open")
	}
	files = slices.Concat(s.journal.Attached(), files)
	if err := s.checkFileCount(len(files)); err != nil {
		return err
	}
	return s.journal.SetAttached(files, blobs...)
}

func (s *openSession) detach(_ context.Context, command session.Detach) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.journal.SetAttached(slices.DeleteFunc(slices.Clone(s.journal.Attached()),
		func(file transcript.File) bool { return file.ID == command.FileID }))
}

// copyFiles prepares copies of a message's files for the draft, under new IDs. The
// draft needs its own copies, since it deletes the files that are detached from it.
func (s *openSession) copyFiles(refs []transcript.File) ([]transcript.File, []store.Blob, error) {
	var originals []media.File
	for _, ref := range refs {
		file, err := s.journal.File(ref.ID)
		if err != nil {
			return nil, nil, err
		}
		originals = append(originals, file)
	}
	return prepareFiles(originals)
}

// checkFileCount says why the model cannot be given so many files, if it cannot.
func (s *openSession) checkFileCount(files int) error {
	if files == 0 {
		return nil
	}
	if files > media.Model.Files {
		return session.Errorf(session.TooLarge, "a message has at most %d files", media.Model.Files)
	}
	if agent, err := s.role.agent(); err == nil && !agent.Images {
		return session.Errorf(session.Unsupported, "%s takes no images or PDFs: leave out the attachment, or choose another model", agent.Name)
	}
	return nil
}

// prepareFiles returns what stores files with a message, with a smaller copy of each that is too large for a model.
func prepareFiles(originals []media.File) ([]transcript.File, []store.Blob, error) {
	var attachments []media.Attachment
	for _, file := range originals {
		attachment, err := media.Attach(file)
		if err != nil {
			return nil, nil, err
		}
		attachments = append(attachments, attachment)
	}
	files, blobs := store.Attach(attachments)
	return files, blobs, nil
}
