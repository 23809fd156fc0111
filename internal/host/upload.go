package host

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"agent/internal/media"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

// Uploads and the page's draft are files beside the journal, so any process handles them itself.
func init() {
	handleUnopened(reference.upload)
	handleUnopened(reference.readUpload)
	handleUnopened(reference.deleteUpload)
	handleUnopened(reference.readPageDraft)
	handleUnopened(reference.readPageDraftTime)
	handleUnopened(reference.savePageDraft)
}

const maxUploadName = 255

func (r reference) upload(ctx context.Context, command session.Upload) (transcript.File, error) {
	if strings.TrimSpace(command.Name) == "" || len(command.Name) > maxUploadName {
		return transcript.File{}, session.Errorf(session.BadRequest, "an upload needs a name of 1 to %d bytes", maxUploadName)
	}
	if err := session.Do(ctx, r, session.CheckVisible{}); err != nil {
		return transcript.File{}, err
	}
	file, err := media.Model.Read(command.Name, command.Body)
	if err != nil {
		return transcript.File{}, err
	}
	// A damaged image is refused now, while the user still has it at hand.
	if _, err := media.Attach(file); err != nil {
		return transcript.File{}, err
	}
	upload := store.NewBlob(file).File
	upload.ID, err = r.workspace().Store.Stage(r.id, file)
	if errors.Is(err, store.ErrTooManyUploads) {
		err = session.Errorf(session.Conflict, "%v", err)
	}
	return upload, err
}

func (r reference) readUpload(_ context.Context, query session.ReadUpload) (media.File, error) {
	return r.workspace().Store.Staged(r.id, query.UploadID)
}

func (r reference) deleteUpload(_ context.Context, command session.DeleteUpload) (session.None, error) {
	return session.None{}, r.workspace().Store.Unstage(r.id, command.UploadID)
}

func (s *openSession) readUploads(uploadIDs []string) ([]media.File, error) {
	if err := s.checkFileCount(len(uploadIDs)); err != nil {
		return nil, err
	}
	var files []media.File
	for _, id := range uploadIDs {
		file, err := s.workspace.Store.Staged(s.id(), id)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (s *openSession) deleteUploads(uploadIDs []string) {
	for _, id := range uploadIDs {
		_ = s.workspace.Store.Unstage(s.id(), id) // an upload that cannot be deleted expires later
	}
}

func (r reference) readPageDraftTime(context.Context, session.ReadPageDraftTime) (time.Time, error) {
	return r.workspace().Store.PageDraftTime(r.id), nil
}

func (r reference) readPageDraft(ctx context.Context, _ session.ReadPageDraft) (session.PageDraft, error) {
	r.host.pageDrafts.Lock()
	defer r.host.pageDrafts.Unlock()
	stored, err := r.workspace().Store.PageDraft(r.id)
	if err == nil {
		stored, err = r.dropIfSent(ctx, stored)
	}
	return stored, err
}

// dropIfSent deletes a stored draft that holds nothing but a message which has been sent.
// A tab that is closed or reloaded just after sending leaves such a draft behind.
func (r reference) dropIfSent(ctx context.Context, stored session.PageDraft) (session.PageDraft, error) {
	if stored.Empty() || stored.Key == "" {
		return stored, nil
	}
	sent, _ := session.Call(ctx, r, session.ReadSent{Key: stored.Key}) // after an error the draft stays
	unsent := func(file transcript.File) bool { return !slices.Contains(sent.Uploads, file.ID) }
	// The stored draft may lack the message's last keystrokes.
	if sent == nil || !strings.HasPrefix(sent.Text, stored.Text) || slices.ContainsFunc(stored.Attachments, unsent) {
		return stored, nil
	}
	return session.PageDraft{}, r.workspace().Store.SavePageDraft(r.id, session.PageDraft{})
}

func (r reference) savePageDraft(ctx context.Context, command session.SavePageDraft) (session.PageDraft, error) {
	r.host.pageDrafts.Lock()
	defer r.host.pageDrafts.Unlock()
	stored, err := r.workspace().Store.PageDraft(r.id)
	if err != nil {
		return session.PageDraft{}, err
	}
	if stored.Revision != command.Base && stored.Revision != command.Revision {
		stored, err = r.dropIfSent(ctx, stored)
		if err != nil || !stored.Empty() {
			return stored, err
		}
	}
	return session.PageDraft{Revision: command.Revision}, r.replacePageDraft(ctx, command.PageDraft)
}

// replacePageDraft also makes a terminal's empty session permanent, or the draft would be deleted with it.
func (r reference) replacePageDraft(ctx context.Context, draft session.PageDraft) error {
	if len(draft.Text) > session.MaxPrompt || len(draft.Key) > session.MaxKey || len(draft.Revision) > session.MaxKey {
		return session.Errorf(session.TooLarge, "a draft has at most %s of text", media.Size(session.MaxPrompt))
	}
	st := r.workspace().Store
	if err := st.SavePageDraft(r.id, draft); err != nil || draft.Empty() {
		return err
	}
	info, err := st.Info(r.id)
	if err != nil || !info.Provisional {
		return err
	}
	return session.Do(ctx, r, session.Update{}) // any update makes a session permanent
}
