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

// Records returns the records after the first number, up to and with the second.
func (s *Session) Records(after, through uint64) ([]transcript.Event, error) {
	var events []transcript.Event
	err := s.db.view(func(tx *bolt.Tx) error {
		for seq := after + 1; seq <= min(through, tx.Bucket(recordsBucket).Sequence()); seq++ {
			e, err := record(tx, seq)
			if err != nil {
				return err
			}
			events = append(events, e)
		}
		return nil
	})
	return events, err
}

// RecordsOf returns one agent's records after a number, and the session's last
// number. It decodes no other agent's, which may be far more.
func (s *Session) RecordsOf(actor string, after uint64) (events []transcript.Event, head uint64, err error) {
	err = s.db.view(func(tx *bolt.Tx) error {
		records := tx.Bucket(recordsBucket)
		head = records.Sequence()
		for seq := after + 1; seq <= head; seq++ {
			if transcript.ActorOf(records.Get(number(seq))) != actor {
				continue
			}
			e, err := record(tx, seq)
			if err != nil {
				return err
			}
			events = append(events, e)
		}
		return nil
	})
	return events, head, err
}

func record(tx *bolt.Tx, seq uint64) (transcript.Event, error) {
	var e transcript.Event
	err := decodeRecord(tx.Bucket(recordsBucket).Get(number(seq)), seq, &e)
	return e, err
}

func decodeRecord(stored []byte, seq uint64, e *transcript.Event) error {
	err := getJSON(stored, fmt.Sprint("record ", seq), e)
	if err != nil && intact(stored) {
		_, typeErr := recordType(stored)
		return cmp.Or(typeErr, err)
	}
	return err
}

// recordType takes a record with a good checksum. So an unknown type was written that way, by a later release.
func recordType(stored []byte) (string, error) {
	name, known := transcript.TypeOf(stored[crc32.Size:])
	if !known && name != "" {
		return name, newer(fmt.Sprintf("it has a record of the type %.40q", name))
	}
	return name, nil
}

// recordAt follows an index, which has no checksum, to a record of type B.
func recordAt[B transcript.Body](tx *bolt.Tx, seq uint64) (transcript.Event, error) {
	e, err := record(tx, seq)
	if _, ok := e.Body.(B); err == nil && !ok {
		err = damage(fmt.Sprintf("an index is wrong about record %d", e.Seq))
	}
	return e, err
}

// All returns the session's records of type B, which must be an indexed one.
func All[B transcript.Body](s *Session) (events []transcript.Event, err error) {
	err = s.db.view(func(tx *bolt.Tx) error {
		events, err = all[B](tx, End)
		return err
	})
	return events, err
}

func all[B transcript.Body](tx *bolt.Tx, through uint64) ([]transcript.Event, error) {
	var events []transcript.Event
	prefix, cursor := indexPrefix[B](), tx.Bucket(indexBucket).Cursor()
	for key, _ := cursor.Seek(prefix); bytes.HasPrefix(key, prefix); key, _ = cursor.Next() {
		seq := binary.BigEndian.Uint64(key[len(prefix):])
		if seq > through {
			break
		}
		e, err := recordAt[B](tx, seq)
		if err != nil {
			return nil, err
		}
		events = append(events, e)
	}
	return events, nil
}

// Last returns the session's newest record of type B, which must be an indexed
// one, and its sequence number. That is zero if there is none.
func Last[B transcript.Body](s *Session) (body B, seq uint64, err error) {
	err = s.db.view(func(tx *bolt.Tx) error {
		if seq = lastSeq[B](tx); seq == 0 {
			return nil
		}
		e, err := recordAt[B](tx, seq)
		if err == nil {
			body = e.Body.(B)
		}
		return err
	})
	return body, seq, err
}

func lastSeq[B transcript.Body](tx *bolt.Tx) uint64 { return seqBefore[B](tx, End) }

func seqBefore[B transcript.Body](tx *bolt.Tx, seq uint64) uint64 {
	prefix, cursor := indexPrefix[B](), tx.Bucket(indexBucket).Cursor()
	var key []byte
	if beyond, _ := cursor.Seek(slices.Concat(prefix, number(seq))); beyond == nil {
		key, _ = cursor.Last()
	} else {
		key, _ = cursor.Prev()
	}
	if !bytes.HasPrefix(key, prefix) {
		return 0
	}
	return binary.BigEndian.Uint64(key[len(prefix):])
}

func indexPrefix[B transcript.Body]() []byte {
	var body B
	return append([]byte(body.Type()), 0)
}

// Queue returns the Queued records that still wait, oldest first.
func (s *Session) Queue() (events []transcript.Event, err error) {
	err = s.db.view(func(tx *bolt.Tx) error {
		events, err = queued(tx)
		return err
	})
	return events, err
}

// QueueIDs returns the IDs of Queue's messages without reading them, as each may be megabytes.
func (s *Session) QueueIDs() ([]string, error) {
	places := map[string]uint64{}
	err := s.db.view(func(tx *bolt.Tx) error {
		return tx.Bucket(queueBucket).ForEach(func(id, seq []byte) error {
			places[string(id)] = binary.BigEndian.Uint64(seq)
			return nil
		})
	})
	return slices.SortedFunc(maps.Keys(places), func(a, b string) int { return cmp.Compare(places[a], places[b]) }), err
}

// Queued returns one of Queue's messages, or ErrNotFound.
func (s *Session) Queued(id string) (msg transcript.Queued, err error) {
	err = s.db.view(func(tx *bolt.Tx) error {
		seq := tx.Bucket(queueBucket).Get([]byte(id))
		if seq == nil {
			return ErrNotFound
		}
		e, err := recordAt[transcript.Queued](tx, binary.BigEndian.Uint64(seq))
		msg, _ = e.Body.(transcript.Queued)
		return err
	})
	return msg, err
}

func queued(tx *bolt.Tx) ([]transcript.Event, error) {
	var events []transcript.Event
	err := tx.Bucket(queueBucket).ForEach(func(_, seq []byte) error {
		e, err := recordAt[transcript.Queued](tx, binary.BigEndian.Uint64(seq))
		events = append(events, e)
		return err
	})
	slices.SortFunc(events, bySeq)
	return events, err
}

// ByKey returns the record that first used a retry key. Its Seq is zero if none did.
func (s *Session) ByKey(key string) (e transcript.Event, err error) {
	if key == "" {
		return e, nil
	}
	err = s.db.view(func(tx *bolt.Tx) (err error) {
		if seq := tx.Bucket(keysBucket).Get([]byte(key)); seq != nil {
			e, err = record(tx, binary.BigEndian.Uint64(seq))
		}
		return err
	})
	return e, err
}

// Grants returns the rules that have been allowed for the session, oldest first.
func (s *Session) Grants() (rules []string, err error) {
	decisions, err := All[transcript.Decision](s)
	if err != nil {
		return nil, err
	}
	revoked, err := All[transcript.Revoked](s)
	for _, e := range slices.SortedFunc(slices.Values(append(decisions, revoked...)), bySeq) {
		switch body := e.Body.(type) {
		case transcript.Decision:
			rules = append(rules, body.Grants...)
		case transcript.Revoked:
			rules = slices.DeleteFunc(rules, func(rule string) bool { return rule == body.Rule })
		}
	}
	return rules, err
}

func bySeq(a, b transcript.Event) int { return cmp.Compare(a.Seq, b.Seq) }
