package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"

	"agent/internal/transcript"
)

// slot is the place of one record in a journal that is being salvaged. Records
// refer to each other by number, so a lost one keeps its slot.
type slot struct {
	// Event has no Body while the slot is empty.
	transcript.Event
	// stored is the record as it was in the file, unless it is lost or has been changed.
	stored []byte
	// lost says that the record cannot be read. lostType is its type, if that much is still readable.
	lost     bool
	lostType string
	// lostLimit says that what is left of a lost message names a profile or plan mode.
	lostLimit bool
	// stray says that the record was found outside the file's tree of pages.
	stray bool
}

// replace gives the slot a new or a changed record.
func (s *slot) replace(body transcript.Body) { s.Body, s.stored = body, nil }

// records returns a slot for each record that the journal had. known is a lower bound on their number, or zero.
func (p *pageReader) records(known uint64) ([]*slot, error) {
	// A count of records has no checksum, so a flipped bit could otherwise ask for billions of slots.
	plausible := uint64(len(p.data)/32 + 1<<16)
	var slots []*slot
	grow := func(head uint64) {
		for uint64(len(slots)) < head && head <= plausible {
			slots = append(slots, &slot{Event: transcript.Event{Seq: uint64(len(slots) + 1)}, lost: true})
		}
	}
	take := func(stored []byte, stray bool) error {
		e, err := decodeRecord(stored, 0)
		if _, tooNew := errors.AsType[*NewerError](err); tooNew {
			return err
		}
		if err != nil || e.Seq == 0 {
			return nil
		}
		// If the tree is current, a stray record beyond its end was never committed.
		if !stray || !p.rootIsCurrent {
			grow(e.Seq)
		}
		if e.Seq > uint64(len(slots)) {
			return nil
		}
		// A number is used again after a failed commit, so the later record is the real one.
		if s := slots[e.Seq-1]; s.lost || s.stray && e.Time.After(s.Time) {
			*s = slot{Event: e, stored: stored, stray: stray}
		}
		return nil
	}

	values, sequence, _ := p.bucket(recordsBucket)
	grow(known)
	grow(sequence)
	for _, stored := range values {
		if err := take(stored, false); err != nil {
			return nil, err
		}
	}
	missing := !p.rootIsCurrent
	for _, s := range slots {
		missing = missing || s.lost
		if stored := values[string(encodeNumber(s.Seq))]; s.lost && len(stored) > crc32.Size {
			if name, known := transcript.TypeOf(stored[crc32.Size:]); known {
				s.lostType = name
			}
			s.lostLimit = bytes.Contains(stored, []byte(`"profile":`)) || bytes.Contains(stored, []byte(`"planning":`))
		}
	}
	if missing {
		for _, stored := range p.strayRecords() {
			if err := take(stored, true); err != nil {
				return nil, err
			}
		}
	}
	return slots, nil
}

// strayRecords finds records by their text and checksum alone. This finds records in a page whose header
// is destroyed, and the copies that earlier commits left in freed pages.
func (p *pageReader) strayRecords() (found [][]byte) {
	for at := crc32.Size; at < len(p.data); at++ {
		next := bytes.Index(p.data[at:], []byte(transcript.RecordStart))
		if next < 0 {
			break
		}
		at += next
		var record json.RawMessage
		err := json.NewDecoder(bytes.NewReader(p.data[at:])).Decode(&record)
		if err == nil && binary.BigEndian.Uint32(p.data[at-crc32.Size:]) == crc32.ChecksumIEEE(record) {
			found = append(found, p.data[at-crc32.Size:at+len(record)])
			at += len(record) - 1
		}
	}
	return found
}
