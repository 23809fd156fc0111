package store

import (
	"errors"

	bolt "go.etcd.io/bbolt"

	"agent/internal/transcript"
)

// TakeBack withdraws a queued message and makes text and files the draft in the
// same commit, so that after a crash the message is in exactly one of the two.
func (s *Session) TakeBack(messageID, text string, files []transcript.File, blobs ...Blob) error {
	_, err := s.append("", blobs, func(tx *bolt.Tx) (transcript.Body, error) {
		bucket := tx.Bucket(liveBucket)
		return transcript.Withdrawn{ID: messageID}, errors.Join(putJSON(bucket, draftKey, text), putJSON(bucket, attachedKey, files))
	}, func() { s.live.draft, s.live.attached = text, files })
	return err
}
