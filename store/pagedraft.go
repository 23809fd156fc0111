package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent/internal/session"
	"agent/internal/transcript"
)

// The page's draft is a JSON file beside its session, so that any process can
// save it as the user types, without the session's lock.
const pageDraftExt = ".draft"

// PageDraft returns a session's draft, which is zero if there is none.
func (st *Store) PageDraft(id string) (session.PageDraft, error) {
	path, err := st.Path(id)
	if err != nil {
		return session.PageDraft{}, err
	}
	return readPageDraft(path)
}

func readPageDraft(journal string) (session.PageDraft, error) {
	var draft session.PageDraft
	err := readJSONFile(sibling(journal, pageDraftExt), &draft)
	if err == nil {
		return draft, nil
	}
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable && !errors.Is(err, fs.ErrNotExist) {
		return session.PageDraft{}, err
	}
	return session.PageDraft{}, nil // There is no draft, or a power cut left half of one, which must not block the next.
}

// SavePageDraft replaces a session's draft, with API keys concealed. Saving an empty draft deletes the file.
func (st *Store) SavePageDraft(id string, draft session.PageDraft) error {
	path, err := st.Path(id)
	if err != nil {
		return err
	}
	if draft.Empty() {
		return os.RemoveAll(sibling(path, pageDraftExt))
	}
	draft.Text = st.secrets.conceal(draft.Text)
	if err := writeJSONFile(sibling(path, pageDraftExt), draft); err != nil {
		return fmt.Errorf("cannot save the draft: %w", err)
	}
	return nil
}

// PageDraftTime returns when the draft of a session in this workspace was last saved, or zero.
func (st *Store) PageDraftTime(id string) time.Time {
	stat, err := os.Stat(filepath.Join(st.dir, id+pageDraftExt))
	if err != nil {
		return time.Time{}
	}
	return stat.ModTime().UTC()
}

// inPageDraft reports whether the upload at path is attached to its session's draft.
func inPageDraft(path string) bool {
	id, upload, _ := strings.Cut(filepath.Base(path), "-")
	draft, _ := readPageDraft(filepath.Join(filepath.Dir(filepath.Dir(path)), id+journalExt))
	return slices.ContainsFunc(draft.Attachments, func(file transcript.File) bool { return file.ID == upload })
}
