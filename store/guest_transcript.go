package store

import (
	"encoding/binary"
	"encoding/json"
	"time"
)

// Frame is an entry in what a visitor can replay.
type Frame struct {
	// Position only grows within a conversation, even after its transcript has expired.
	Position uint64          `json:"-"`
	Event    string          `json:"event"`
	Data     json.RawMessage `json:"data"`
}

// transcripts hold the number of each conversation's frames, which expire together.
func (tx *GuestTx) transcripts() Table[int] { return Table[int]{tx, "transcripts"} }

// Append adds a frame to a conversation, drops all but the newest keep frames, and sets when they all expire.
func (tx *GuestTx) Append(conversation string, frame Frame, keep int, expires time.Time) {
	frames, err := tx.bolt.Bucket(framesBucket).CreateBucketIfNotExists([]byte(conversation))
	if err != nil {
		tx.fail(err)
		return
	}
	count, live := tx.transcripts().Get(conversation)
	for oldest, _ := frames.Cursor().First(); oldest != nil && tx.err == nil && (!live || count >= keep); oldest, _ = frames.Cursor().First() {
		tx.fail(frames.Delete(oldest))
		count = max(count-1, 0)
	}
	position := max(frames.Sequence()+1, uint64(tx.Now.UnixMilli()))
	tx.fail(frames.SetSequence(position))
	tx.fail(putJSON(frames, encodeNumber(position), frame))
	tx.transcripts().Put(conversation, count+1, expires)
}

// Frames returns at most limit frames that follow the position after.
func (tx *GuestTx) Frames(conversation string, after uint64, limit int) (page []Frame) {
	frames := tx.bolt.Bucket(framesBucket).Bucket([]byte(conversation))
	if _, live := tx.transcripts().Get(conversation); !live || frames == nil {
		return nil
	}
	cursor := frames.Cursor()
	for key, stored := cursor.Seek(encodeNumber(after + 1)); key != nil && len(page) < limit; key, stored = cursor.Next() {
		frame := Frame{Position: binary.BigEndian.Uint64(key)}
		tx.fail(getJSON(stored, "a frame", &frame))
		page = append(page, frame)
	}
	return page
}

// Erase deletes a conversation's frames, if it has any.
func (tx *GuestTx) Erase(conversation string) {
	tx.transcripts().Delete(conversation)
	if frames := tx.bolt.Bucket(framesBucket); frames.Bucket([]byte(conversation)) != nil {
		tx.fail(frames.DeleteBucket([]byte(conversation)))
	}
}
