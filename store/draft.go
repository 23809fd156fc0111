package store

import (
	"errors"
	"slices"

	bolt "go.etcd.io/bbolt"

	"agent/internal/transcript"
)

// Draft returns the text that the user has typed and not sent.
func (s *Session) Draft() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.live.draft
}

// Folds returns the byte ranges of the draft that the composer showed collapsed, such as long pastes. They
// may not match the text if an API key was removed from it or the process crashed.
func (s *Session) Folds() [][2]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.live.folds
}

// SaveDraft replaces the draft and its folds. It reaches the disk with the next
// commit, or within saveDelay.
func (s *Session) SaveDraft(text string, folds ...[2]int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if text != s.live.draft || !slices.Equal(folds, s.live.folds) {
		s.live.draft, s.live.folds = text, folds
		s.live.changes.draft++
		s.saveSoon()
	}
}

// Attached returns the files that go with the draft.
func (s *Session) Attached() []transcript.File {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.live.attached
}

// SetAttached replaces the draft's files, and deletes those it no longer has. blobs are the new files.
func (s *Session) SetAttached(files []transcript.File, blobs ...Blob) error {
	return s.commit(func(tx *bolt.Tx, info *Info) error {
		info.markUsed(false, "", nil)
		errs := []error{putJSON(tx.Bucket(liveBucket), attachedKey, files)}
		for _, blob := range blobs {
			errs = append(errs, blob.put(tx))
		}
		for _, old := range s.Attached() {
			if slices.ContainsFunc(files, func(kept transcript.File) bool { return kept.ID == old.ID }) {
				continue
			}
			for file := &old; file != nil; file = file.ModelCopy {
				errs = append(errs, tx.Bucket(filesBucket).DeleteBucket([]byte(file.ID)))
			}
		}
		return errors.Join(errs...)
	}, func() { s.live.attached = files })
}

// AppendDraft commits a message that was made from the draft, and in the same transaction clears the draft's files
// and text. The text is kept if it no longer equals draft, since the user has then typed more.
func (s *Session) AppendDraft(message transcript.Body, draft string, blobs ...Blob) (transcript.Event, error) {
	cleared := false
	return s.append("", blobs, func(tx *bolt.Tx) (transcript.Body, error) {
		err := tx.Bucket(liveBucket).Delete(attachedKey)
		cleared = s.Draft() == draft
		if cleared {
			err = errors.Join(err, tx.Bucket(liveBucket).Delete(draftKey))
		}
		return message, err
	}, func() {
		s.live.attached = nil
		if cleared && s.live.draft == draft {
			s.live.draft = ""
		}
	})
}

// TakeBack withdraws a queued message and makes text and files the draft. It uses one transaction, so that
// after a crash the message is either in the queue or in the draft, and never in both.
func (s *Session) TakeBack(messageID, text string, files []transcript.File, blobs ...Blob) error {
	_, err := s.append("", blobs, func(tx *bolt.Tx) (transcript.Body, error) {
		bucket := tx.Bucket(liveBucket)
		return transcript.Withdrawn{ID: messageID}, errors.Join(putJSON(bucket, draftKey, text), putJSON(bucket, attachedKey, files))
	}, func() { s.live.draft, s.live.attached = text, files })
	return err
}
