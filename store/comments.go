package store

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"agent/internal/session"
)

// The unsent comments are a JSON file beside their session, as the page's draft is.
const commentsExt = ".comments"

// Comments are the user's unsent comments on a session's changes.
type Comments struct {
	Unsent []session.Comment `json:"unsent"`
	// Gone has the IDs of the latest comments that were removed or sent.
	Gone []string `json:"gone"`
	// Sending has the IDs of the comments in a message that may have been accepted, under the retry key Key.
	Sending []string `json:"sending"`
	Key     string   `json:"key"`
}

// Comments returns a session's comments, which are zero if there are none.
func (st *Store) Comments(id string) (Comments, error) {
	path, err := st.Path(id)
	if err != nil {
		return Comments{}, err
	}
	var comments Comments
	err = readJSONFile(sibling(path, commentsExt), &comments)
	if err == nil {
		return comments, nil
	}
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable && !errors.Is(err, fs.ErrNotExist) {
		return Comments{}, err
	}
	return Comments{}, nil // There is no file, or a power cut left half of one, which must not block the next comment.
}

// SaveComments replaces a session's comments, with API keys concealed.
func (st *Store) SaveComments(id string, comments Comments) error {
	path, err := st.Path(id)
	if err != nil {
		return err
	}
	comments.Unsent = slices.Clone(comments.Unsent)
	for i, comment := range comments.Unsent {
		comments.Unsent[i].Text, comments.Unsent[i].Code = st.secrets.conceal(comment.Text), st.secrets.conceal(comment.Code)
	}
	if err := writeJSONFile(sibling(path, commentsExt), comments); err != nil {
		return fmt.Errorf("cannot save the comments: %w", err)
	}
	return nil
}
