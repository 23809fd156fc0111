package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"slices"

	bolt "go.etcd.io/bbolt"

	"agent/internal/transcript"
)

// End stands for the last record, whichever that is.
const End = math.MaxUint64

// Records returns the records whose sequence numbers are greater than after and at most through.
func (s *Session) Records(after, through uint64) ([]transcript.Event, error) {
	events, _, err := s.readRecords(after, through, nil)
	return events, err
}

// RecordsOf returns one actor's records that follow the sequence number after, and the session's last
// sequence number. It does not decode other actors' records, which may be far more numerous.
func (s *Session) RecordsOf(actor string, after uint64) (events []transcript.Event, head uint64, err error) {
	return s.readRecords(after, End, &actor)
}

func (s *Session) readRecords(after, through uint64, onlyActor *string) (events []transcript.Event, head uint64, err error) {
	err = s.db.view(func(tx *bolt.Tx) error {
		records := tx.Bucket(recordsBucket)
		head = records.Sequence()
		for seq := after + 1; seq <= min(through, head); seq++ {
			stored := records.Get(encodeNumber(seq))
			if onlyActor != nil && transcript.ActorOf(stored) != *onlyActor {
				continue
			}
			e, err := s.decodeCached(stored, seq)
			if err != nil {
				return err
			}
			events = append(events, e)
		}
		return nil
	})
	return events, head, err
}

// decodeCached is decodeRecord with a small cache, since the run and all of its readers read every new record.
func (s *Session) decodeCached(stored []byte, seq uint64) (transcript.Event, error) {
	const largestCached = 16 << 10
	slot := &s.recent[seq%uint64(len(s.recent))]
	if e := slot.Load(); e != nil && e.Seq == seq {
		return *e, nil
	}
	e, err := decodeRecord(stored, seq)
	if err == nil && len(stored) <= largestCached {
		slot.Store(&e)
	}
	return e, err
}

func record(tx *bolt.Tx, seq uint64) (transcript.Event, error) {
	return decodeRecord(tx.Bucket(recordsBucket).Get(encodeNumber(seq)), seq)
}

func decodeRecord(stored []byte, seq uint64) (e transcript.Event, err error) {
	if checksumOK(stored) {
		// Calling the method directly saves the two scans that json.Unmarshal would make first.
		if e.UnmarshalJSON(stored[crc32.Size:]) == nil {
			return e, nil
		}
		_, err = recordType(stored)
	}
	return e, cmp.Or(err, getJSON(stored, fmt.Sprint("record ", seq), new(transcript.Event)))
}

// recordType returns the type of a record whose checksum is good. An unknown type therefore means that a
// later release wrote the record, not that it is damaged.
func recordType(stored []byte) (string, error) {
	name, known := transcript.TypeOf(stored[crc32.Size:])
	if !known && name != "" {
		return name, &NewerError{Cause: fmt.Sprintf("it has a record of the type %.40q", name)}
	}
	return name, nil
}

// recordAt reads a record that an index points to. Indexes have no checksums, so it checks that the
// record has the same type as kind.
func recordAt(tx *bolt.Tx, seq uint64, kind transcript.Body) (transcript.Event, error) {
	e, err := record(tx, seq)
	if err == nil && e.Body.Type() != kind.Type() {
		err = damage("an index is wrong about record %d", e.Seq)
	}
	return e, err
}

// All returns the session's records of type B, which must be listed in indexed.
func All[B transcript.Body](s *Session) ([]transcript.Event, error) {
	var kind B
	return s.recordsLike(kind)
}

// recordsLike returns the indexed records that have the type of one of kinds, oldest first.
func (s *Session) recordsLike(kinds ...transcript.Body) ([]transcript.Event, error) {
	return query(s, func(tx *bolt.Tx) ([]transcript.Event, error) { return readIndexed(tx, End, kinds...) })
}

func readIndexed(tx *bolt.Tx, through uint64, kinds ...transcript.Body) (events []transcript.Event, _ error) {
	for _, kind := range kinds {
		prefix, cursor := indexPrefix(kind), tx.Bucket(indexBucket).Cursor()
		for key, _ := cursor.Seek(prefix); bytes.HasPrefix(key, prefix); key, _ = cursor.Next() {
			seq := binary.BigEndian.Uint64(key[len(prefix):])
			if seq > through {
				break
			}
			e, err := recordAt(tx, seq, kind)
			if err != nil {
				return nil, err
			}
			events = append(events, e)
		}
	}
	slices.SortFunc(events, bySeq)
	return events, nil
}

// Last returns the session's newest record of type B, which must be listed in indexed, and its sequence
// number. The number is zero if there is no such record.
func Last[B transcript.Body](s *Session) (body B, seq uint64, err error) {
	e, err := query(s, func(tx *bolt.Tx) (transcript.Event, error) {
		if seq := lastSeq(tx, End, body); seq != 0 {
			return recordAt(tx, seq, body)
		}
		return transcript.Event{}, nil
	})
	body, _ = e.Body.(B)
	return body, e.Seq, err
}

// lastSeq returns the highest sequence number below before of an indexed record of kind's type, or zero.
func lastSeq(tx *bolt.Tx, before uint64, kind transcript.Body) uint64 {
	prefix, cursor := indexPrefix(kind), tx.Bucket(indexBucket).Cursor()
	var key []byte
	if beyond, _ := cursor.Seek(slices.Concat(prefix, encodeNumber(before))); beyond == nil {
		key, _ = cursor.Last()
	} else {
		key, _ = cursor.Prev()
	}
	if !bytes.HasPrefix(key, prefix) {
		return 0
	}
	return binary.BigEndian.Uint64(key[len(prefix):])
}

func indexPrefix(kind transcript.Body) []byte { return append([]byte(kind.Type()), 0) }

// Media returns the records that carry media, oldest first.
func (s *Session) Media() ([]transcript.Event, error) {
	events, err := s.recordsLike(transcript.User{}, transcript.Steer{}, transcript.ToolResult{}, transcript.Delivery{})
	return slices.DeleteFunc(events, func(e transcript.Event) bool { return len(e.Files()) == 0 }), err
}

// Queue returns the Queued records that still wait, oldest first.
func (s *Session) Queue() ([]transcript.Event, error) { return query(s, queued) }

// QueueIDs returns the queued messages' IDs, oldest first, without reading what may be megabytes of text.
func (s *Session) QueueIDs() ([]string, error) {
	seqs := map[string]uint64{}
	err := s.db.view(func(tx *bolt.Tx) error {
		return tx.Bucket(queueBucket).ForEach(func(id, seq []byte) error {
			seqs[string(id)] = binary.BigEndian.Uint64(seq)
			return nil
		})
	})
	return slices.SortedFunc(maps.Keys(seqs), func(a, b string) int { return cmp.Compare(seqs[a], seqs[b]) }), err
}

// Queued returns one of Queue's messages, or ErrNotFound.
func (s *Session) Queued(id string) (transcript.Queued, error) {
	e, err := query(s, func(tx *bolt.Tx) (transcript.Event, error) {
		if seq := tx.Bucket(queueBucket).Get([]byte(id)); seq != nil {
			return recordAt(tx, binary.BigEndian.Uint64(seq), transcript.Queued{})
		}
		return transcript.Event{}, ErrNotFound
	})
	msg, _ := e.Body.(transcript.Queued)
	return msg, err
}

func queued(tx *bolt.Tx) ([]transcript.Event, error) {
	var events []transcript.Event
	err := tx.Bucket(queueBucket).ForEach(func(_, seq []byte) error {
		e, err := recordAt(tx, binary.BigEndian.Uint64(seq), transcript.Queued{})
		events = append(events, e)
		return err
	})
	slices.SortFunc(events, bySeq)
	return events, err
}

// ByKey returns the record that first used a retry key. Its Seq is zero if none did.
func (s *Session) ByKey(key string) (transcript.Event, error) {
	if key == "" {
		return transcript.Event{}, nil
	}
	return query(s, func(tx *bolt.Tx) (transcript.Event, error) {
		if seq := tx.Bucket(keysBucket).Get([]byte(key)); seq != nil {
			return record(tx, binary.BigEndian.Uint64(seq))
		}
		return transcript.Event{}, nil
	})
}

// Grants returns the rules that have been allowed for the session, oldest first.
func (s *Session) Grants() (rules []string, err error) {
	events, err := s.recordsLike(transcript.Decision{}, transcript.Setting{}, transcript.Revoked{})
	for _, e := range events {
		switch body := e.Body.(type) {
		case transcript.Decision:
			rules = append(rules, body.Grants...)
		case transcript.Setting:
			if body.Grant != "" {
				rules = append(rules, body.Grant)
			}
		case transcript.Revoked:
			rules = slices.DeleteFunc(rules, func(rule string) bool { return rule == body.Rule })
		}
	}
	return rules, err
}

func bySeq(a, b transcript.Event) int { return cmp.Compare(a.Seq, b.Seq) }
