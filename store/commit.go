package store

import (
	"errors"
	"fmt"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"agent/internal/media"
	"agent/internal/transcript"
)

// ErrUncertain means that a write reached the file but could not be synced, so
// it may or may not survive a power cut. It must not be retried blindly.
var ErrUncertain = errors.New("the outcome is unknown")

// Append commits a record together with the files that it refers to, in one transaction.
func (s *Session) Append(body transcript.Body, blobs ...Blob) (transcript.Event, error) {
	return s.AppendAs("", body, blobs...)
}

// AppendAs is Append for a record of the subagent actor. An empty actor means the main agent.
func (s *Session) AppendAs(actor string, body transcript.Body, blobs ...Blob) (transcript.Event, error) {
	if _, ok := body.(transcript.Delivery); ok {
		return transcript.Event{}, errors.New("a delivery is committed by Deliver")
	}
	return s.append(actor, blobs, func(*bolt.Tx) (transcript.Body, error) { return body, nil }, nil)
}

// Deliver commits a delivery together with its files, and returns it with its ID. It always checks the
// files' limits, that they hold no API key, that the sending call is running, and that the session is not in the trash.
func (s *Session) Deliver(d transcript.Delivery, files []media.File) (transcript.Delivery, error) {
	if err := media.Delivery.Check(files); err != nil {
		return transcript.Delivery{}, err
	}
	for _, file := range files {
		if err := s.CheckForKeys(file); err != nil {
			return transcript.Delivery{}, err
		}
	}
	d.ID, d.Files = transcript.NewID(), []transcript.File{}
	blobs := make([]Blob, len(files))
	for i, file := range files {
		blobs[i] = NewBlob(file)
		d.Files = append(d.Files, blobs[i].File)
	}
	_, err := s.append("", blobs, func(tx *bolt.Tx) (transcript.Body, error) {
		if s.Info().Trashed {
			return nil, errors.New("it is in the trash")
		}
		if d.Origin.Kind == transcript.ByScript {
			d.Anchor = transcript.Anchor{Seq: tx.Bucket(recordsBucket).Sequence()}
			return d, nil
		}
		return d, checkAnchor(tx, d)
	}, nil)
	if err != nil {
		return transcript.Delivery{}, err
	}
	return d, nil
}

// checkAnchor requires the call that sends d to be in the journal, started and
// not yet answered.
func checkAnchor(tx *bolt.Tx, d transcript.Delivery) error {
	// Search from the end, since the reply may have many earlier calls.
	for seq := tx.Bucket(recordsBucket).Sequence(); seq > d.Anchor.Seq; seq-- {
		e, err := record(tx, seq)
		if err != nil {
			return err
		}
		if start, ok := e.Body.(transcript.ToolStart); ok && start.Anchor == d.Anchor {
			return nil
		}
		if result, ok := e.Body.(transcript.ToolResult); ok && result.Anchor == d.Anchor {
			break
		}
	}
	return errors.New("the call that sent it is not running")
}

// append commits the record that build returns. onCommit is as for commit.
func (s *Session) append(actor string, blobs []Blob, build func(*bolt.Tx) (transcript.Body, error), onCommit func()) (transcript.Event, error) {
	e := transcript.Event{Actor: actor}
	err := s.commit(func(tx *bolt.Tx, info *Info) (err error) {
		e.Body, err = build(tx)
		if err != nil {
			return err
		}
		for _, blob := range blobs {
			if err := blob.put(tx); err != nil {
				return err
			}
		}
		records := tx.Bucket(recordsBucket)
		records.FillPercent = 1 // Keys are only appended, so pages can be filled completely.
		e.Seq, err = records.NextSequence()
		if err != nil {
			return err
		}
		e.Time, info.LastSeq = time.Now().UTC().Truncate(time.Millisecond), e.Seq
		data, err := s.secrets.encode(&e)
		if err != nil {
			return err
		}
		return errors.Join(putChecked(records, encodeNumber(e.Seq), data), index(tx, e, info))
	}, func() {
		s.live.recorded(e)
		if onCommit != nil {
			onCommit()
		}
	})
	return e, err
}

// indexed lists the types that All and Last can find. Any other record is indexed
// only if it has media.
var indexed = []string{
	transcript.User{}.Type(), transcript.Result{}.Type(), transcript.Delivery{}.Type(),
	transcript.Compaction{}.Type(), transcript.Decision{}.Type(), transcript.Question{}.Type(),
	transcript.Setting{}.Type(), transcript.Task{}.Type(), transcript.Rewind{}.Type(), transcript.Revoked{}.Type(),
}

// index updates the index, the queue, the retry keys and info for a new record.
func index(tx *bolt.Tx, e transcript.Event, info *Info) error {
	var errs []error
	queue, key := tx.Bucket(queueBucket), ""
	switch body := e.Body.(type) {
	case transcript.Queued:
		key = body.Key
		info.markUsed(body.Source == transcript.FromScript, body.Text, body.Files)
		errs = append(errs, queue.Put([]byte(body.ID), encodeNumber(e.Seq)))
	case transcript.User:
		key = body.Key
		info.markUsed(body.Source == transcript.FromScript, body.Text, body.Files)
		errs = append(errs, queue.Delete([]byte(body.ID)))
	case transcript.Steer:
		errs = append(errs, queue.Delete([]byte(body.ID)))
	case transcript.Withdrawn:
		errs = append(errs, queue.Delete([]byte(body.ID)))
	case transcript.Delivery:
		key = body.Key
		info.markUsed(body.Origin.Kind == transcript.ByScript || info.Scripted, body.Text, body.Files)
	case transcript.Compaction:
		if e.Actor != "" {
			return nil // Only the main agent's compactions are looked up.
		}
	case transcript.Decision:
		if len(body.Grants) == 0 {
			return nil // Every run reads all indexed decisions, so index only those that grant a rule.
		}
	}
	if endsReply(e) {
		errs = append(errs, tx.Bucket(liveBucket).Delete(replyKey))
	}
	if keys := tx.Bucket(keysBucket); key != "" && keys.Get([]byte(key)) == nil {
		errs = append(errs, keys.Put([]byte(key), encodeNumber(e.Seq)))
	}
	if slices.Contains(indexed, e.Body.Type()) || len(e.Files()) > 0 {
		errs = append(errs, tx.Bucket(indexBucket).Put(append(indexPrefix(e.Body), encodeNumber(e.Seq)...), nil))
	}
	return errors.Join(errs...)
}

// commit runs write in one transaction, which also saves any unsaved reply and draft. After a successful
// commit it calls onCommit, if not nil, with s.mu held, and wakes the readers.
func (s *Session) commit(write func(*bolt.Tx, *Info) error, onCommit func()) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.mu.Lock()
	before, unsaved := s.info, s.live.unsaved(s.secrets)
	s.mu.Unlock()

	after, id := before, 0
	err := s.db.update(func(tx *bolt.Tx) error {
		id = tx.ID()
		if !s.verified {
			if err := checkRecords(tx); err != nil {
				return err
			}
			s.verified = true
		}
		if err := errors.Join(unsaved.put(tx, &after), write(tx, &after)); err != nil {
			return err
		}
		if !infoChanged(before, after) {
			return nil
		}
		stored := after
		stored.Owner = nil
		return putJSON(tx.Bucket(metaBucket), infoKey, stored)
	})
	if err != nil {
		if !s.committed(id) {
			return fmt.Errorf("nothing was stored in session %s: %w", s.ID(), err)
		}
		err = fmt.Errorf("%w: session %s: %w", ErrUncertain, s.ID(), err)
	}

	s.mu.Lock()
	s.info = after
	s.live.savedChanges = unsaved.changes
	if onCommit != nil {
		onCommit()
	}
	s.wakeReaders()
	s.mu.Unlock()
	if infoChanged(before, after) {
		_ = writeSidecar(s.db.path, after) // If this fails the commit still stands, and the next Open rewrites the sidecar.
	}
	return err
}

// infoChanged reports whether anything besides LastSeq has changed.
func infoChanged(before, after Info) bool {
	before.LastSeq = after.LastSeq
	return before != after
}

// committed reports whether the transaction with that ID is visible to readers, although it returned an error.
func (s *Session) committed(id int) bool {
	seen := false
	_ = s.db.view(func(tx *bolt.Tx) error {
		seen = id != 0 && tx.ID() >= id
		return nil
	})
	return seen
}
