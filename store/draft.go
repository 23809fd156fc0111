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

// Folds returns the offsets between which the draft was folded when it was last
// saved. A key's removal or a crash may have left them at odds with its text.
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

// SetAttached commits files as those of the draft, with the blobs of the new
// ones, and deletes those that it had and no longer has.
func (s *Session) SetAttached(files []transcript.File, blobs ...Blob) error {
	return s.commit(func(tx *bolt.Tx, info *Info) error {
		info.use(false, "", nil)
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

// AppendDraft commits a message that was typed as draft and has taken its files,
// and clears both in the same commit. Text that has changed since is kept.
func (s *Session) AppendDraft(message transcript.Body, draft string) (transcript.Event, error) {
	cleared := false
	return s.append("", nil, func(tx *bolt.Tx) (transcript.Body, error) {
		err := tx.Bucket(liveBucket).Delete(attachedKey)
		if cleared = s.Draft() == draft; cleared {
			err = errors.Join(err, tx.Bucket(liveBucket).Delete(draftKey))
		}
		return message, err
	}, func() {
		if s.live.attached = nil; cleared && s.live.draft == draft {
			s.live.draft = ""
		}
	})
}

// TakeBack withdraws a queued message and makes text and files the draft in the
// same commit, so that after a crash the message is in exactly one of the two.
func (s *Session) TakeBack(messageID, text string, files []transcript.File, blobs ...Blob) error {
	_, err := s.append("", blobs, func(tx *bolt.Tx) (transcript.Body, error) {
		bucket := tx.Bucket(liveBucket)
		return transcript.Withdrawn{ID: messageID}, errors.Join(putJSON(bucket, draftKey, text), putJSON(bucket, attachedKey, files))
	}, func() { s.live.draft, s.live.attached = text, files })
	return err
}
