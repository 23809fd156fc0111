package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	bolt "go.etcd.io/bbolt"

	"agent/internal/transcript"
)

// EachText calls each with the text of the session's messages, replies and deliveries, until each returns false.
// workspace is the one that the session is listed under.
//
// It never writes to the session and waits for no lock. The texts come oldest first, unless the session is open or damaged.
// Then they come in any order, some of them twice, and without those that cannot be read.
func (st *Store) EachText(ctx context.Context, workspace, id string, each func(text string) bool) error {
	if !validID(id) {
		return sessionNotFound(id)
	}
	path := filepath.Join(New(filepath.Dir(st.root), workspace).dir, id+journalExt)
	if !exists(path) {
		var err error
		path, err = st.Path(id)
		if err != nil {
			return err
		}
	}
	visit := func(stored []byte) bool {
		text, found := textOf(stored)
		return !found || each(text)
	}
	if walkRecords(path, visit) == nil {
		return nil
	}
	return scanRecords(ctx, path, visit)
}

var errReadOnly = errors.New("the session is open only for reading")

// walkRecords calls visit with each stored record in order, until visit returns false.
func walkRecords(path string, visit func(stored []byte) bool) error {
	db, err := sessionLayout.open(path, errReadOnly)
	if err != nil {
		return err
	}
	defer db.bolt.Close()
	return db.view(func(tx *bolt.Tx) error {
		records := tx.Bucket(recordsBucket)
		cursor, count := records.Cursor(), uint64(0)
		for key, stored := cursor.First(); key != nil && count <= records.Sequence(); key, stored = cursor.Next() {
			if !visit(stored) {
				return nil
			}
			count++
		}
		if count != records.Sequence() {
			return errors.New("the tree of records is incomplete")
		}
		return nil
	})
}

// scanRecords finds the records that have text by their first bytes, without bbolt and so without the lock.
// It also finds their copies in freed pages, which are the same since a record never changes.
func scanRecords(ctx context.Context, path string, visit func(stored []byte) bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	// A chunk overlaps the next by enough to hold a record's start and type.
	const step, overlap = 1 << 20, 64
	chunk := make([]byte, step+overlap)
	for offset := int64(0); ctx.Err() == nil; offset += step {
		n, err := file.ReadAt(chunk, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		for at := 0; ; at++ {
			next := bytes.Index(chunk[at:n], []byte(transcript.RecordStart))
			at += next
			if next < 0 || at >= step {
				break
			}
			if hasText(chunk[at:n]) && !visit(storedAt(file, offset+int64(at))) {
				return nil
			}
		}
		if n <= step {
			return nil
		}
	}
	return ctx.Err()
}

// storedAt returns the JSON value at an offset of file, with the checksum before it. It returns nil if there is none.
func storedAt(file *os.File, offset int64) []byte {
	sum := make([]byte, crc32.Size)
	if _, err := file.ReadAt(sum, offset-crc32.Size); err != nil {
		return nil
	}
	var record json.RawMessage
	if json.NewDecoder(io.NewSectionReader(file, offset, math.MaxInt32)).Decode(&record) != nil {
		return nil
	}
	return append(sum, record...)
}

// hasText reports whether the JSON of a record begins like that of a message, a reply or a delivery.
func hasText(record []byte) bool {
	rest, isRecord := bytes.CutPrefix(record, []byte(transcript.RecordStart))
	name, _, _ := bytes.Cut(rest, []byte(`"`))
	switch string(name) {
	case transcript.User{}.Type(), transcript.Steer{}.Type(), transcript.Assistant{}.Type(), transcript.Delivery{}.Type():
		return isRecord
	}
	return false
}

// textOf returns the text of a stored message, reply or delivery, if it passes its checksum. Decoding whole records
// would take most of a search's time. It is not needed, because "text" comes before any nested object in these types.
func textOf(stored []byte) (text string, found bool) {
	if len(stored) < crc32.Size || !hasText(stored[crc32.Size:]) || !checksumOK(stored) {
		return "", false
	}
	_, rest, _ := bytes.Cut(stored[crc32.Size:], []byte(`"text":"`))
	var out strings.Builder
	out.Grow(min(len(rest), 4<<10))
	for {
		end := bytes.IndexAny(rest, `"\`)
		if end < 0 {
			return "", false
		}
		out.Write(rest[:end])
		if rest[end] == '"' {
			return out.String(), out.Len() > 0
		}
		// Every escape that encoding/json writes is one of Go's too.
		escape := string(rest[end:min(end+len(`\u0000`), len(rest))])
		char, _, after, err := strconv.UnquoteChar(escape, '"')
		if err != nil {
			return "", false
		}
		out.WriteRune(char)
		rest = rest[end+len(escape)-len(after):]
	}
}
