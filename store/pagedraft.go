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

	"agent/internal/transcript"
)

// The page's draft is a JSON file beside its session, so that any process can
// save it as the user types, without the session's lock.
const pageDraftExt = ".draft"

// PageDraft is the unsent message of the companion's page. The terminal has a draft of its own.
type PageDraft struct {
	// Revision names this version, so that a tab can tell when another has changed the draft.
	Revision string `json:"revision"`
	// Key is the retry key that the draft will be sent under.
	Key  string `json:"key"`
	Text string `json:"text"`
	// Attachments are uploads. They do not expire while the draft names them.
	Attachments []transcript.File `json:"attachments"`
}

// Empty reports whether the draft has nothing worth keeping.
func (d PageDraft) Empty() bool { return d.Text == "" && len(d.Attachments) == 0 }

// PageDraft returns a session's draft, which is zero if there is none.
func (st *Store) PageDraft(id string) (PageDraft, error) {
	path, err := st.Path(id)
	if err != nil {
		return PageDraft{}, err
	}
	return readPageDraft(path)
}

func readPageDraft(journal string) (PageDraft, error) {
	var draft PageDraft
	err := readJSONFile(sibling(journal, pageDraftExt), &draft)
	if err == nil {
		return draft, nil
	}
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable && !errors.Is(err, fs.ErrNotExist) {
		return PageDraft{}, err
	}
	return PageDraft{}, nil // There is no draft, or a power cut left half of one, which must not block the next.
}

// SavePageDraft replaces a session's draft, with API keys concealed. Saving an empty draft deletes the file.
func (st *Store) SavePageDraft(id string, draft PageDraft) error {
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
	session, upload, _ := strings.Cut(filepath.Base(path), "-")
	draft, _ := readPageDraft(filepath.Join(filepath.Dir(filepath.Dir(path)), session+journalExt))
	return slices.ContainsFunc(draft.Attachments, func(file transcript.File) bool { return file.ID == upload })
}
