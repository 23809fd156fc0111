package store

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"agent/internal/media"
	"agent/internal/transcript"
)

// victim is a closed session to damage, beside one that must stay well.
type victim struct {
	st              *Store
	path, bystander string
	file            string
	whole, sidecar  []byte
	records         []transcript.Event
}

func newVictim(t *testing.T) victim {
	st := newStore(t)
	s, bystander := create(t, st), create(t, st)
	s.SaveDraft("the draft's text")
	add(t, s, transcript.User{Text: "the title\nthe first record's text"}, transcript.Queued{ID: "q"})
	d, err := s.Deliver(byScript, []media.File{picture(10_000)})
	must(t, err)
	for range 12 {
		add(t, s, transcript.Notice{Text: strings.Repeat("n", 900)})
	}
	events := records(t, s)
	must(t, errors.Join(s.Close(), bystander.Close()))
	return victim{st, s.db.path, bystander.ID(), d.Files[0].ID, read(t, s.db.path), read(t, sibling(s.db.path, sidecarExt)), events}
}

// suffer puts data in the session's file and reads all of it. Either all is as
// it was written, or the error names the file, which stays unchanged and unlocked.
func (v victim) suffer(t *testing.T, data []byte) error {
	t.Helper()
	must(t, errors.Join(os.WriteFile(sibling(v.path, sidecarExt), v.sidecar, 0o600), os.WriteFile(v.path, data, 0o600)))
	var err error
	for range 2 { // a lock left by the first try would fail the second
		if err = v.readAll(t); err != nil {
			fails(t, err, v.path)
		}
	}
	infos, listErr := v.st.List()
	must(t, listErr)
	equal(t, len(infos), 2)
	must(t, reopen(t, v.st, v.bystander).Close())
	equal(t, Digest(read(t, v.path)), Digest(data))
	return err
}

func (v victim) readAll(t *testing.T) error {
	t.Helper()
	s, err := v.st.Open(IDOf(v.path))
	if err != nil {
		return err
	}
	defer s.Close()
	events, recordsErr := s.Records(0, End)
	file, fileErr := s.File(v.file)
	queue, queueErr := s.Queue()
	deliveries, indexErr := All[transcript.Delivery](s)
	if err := errors.Join(recordsErr, fileErr, queueErr, indexErr); err != nil {
		return err
	}
	equal(t, []any{events, queue, deliveries}, []any{v.records, v.records[1:2], v.records[2:3]})
	equal(t, []any{file, s.Draft()}, []any{picture(10_000), "the draft's text"})
	return nil
}

// flipped changes one bit in every copy of text.
func (v victim) flipped(text string) []byte {
	return bytes.ReplaceAll(v.whole, []byte(text), append([]byte{text[0] ^ 1}, text[1:]...))
}

func TestAnEmptyOrTruncatedFileIsReportedAndLeftAlone(t *testing.T) {
	v := newVictim(t)
	page := os.Getpagesize()
	for _, size := range []int{0, 1, 100, page, 2 * page, 3*page + 7, 6 * page} {
		fails(t, v.suffer(t, v.whole[:size]), "damaged")
	}
	fails(t, v.suffer(t, bytes.Repeat([]byte("not a session\n"), 9000)), "damaged")
}

func TestAZeroedPageIsReportedUnlessItHeldNothing(t *testing.T) {
	v := newVictim(t)
	page, reported := os.Getpagesize(), 0
	for at := 0; at < len(bytes.TrimRight(v.whole, "\x00")); at += page {
		data := slices.Clone(v.whole)
		clear(data[at : at+page])
		if v.suffer(t, data) != nil {
			reported++
		}
	}
	if reported < 4 {
		t.Errorf("only %d pages were missed", reported)
	}
}

func TestAFlippedBitIsReportedAndLeftAlone(t *testing.T) {
	v := newVictim(t)
	for _, text := range []string{"first record's text", "the draft's text", `"title":`, "IHDR", "records"} {
		fails(t, v.suffer(t, v.flipped(text)), "damaged")
		fails(t, Check(v.path), v.path+" is damaged")
	}
}

func TestAJournalWithADamagedRecordIsNeverWrittenTo(t *testing.T) {
	v := newVictim(t)
	data := v.flipped("first record's text")
	must(t, os.WriteFile(v.path, data, 0o600))
	s := reopen(t, v.st, IDOf(v.path))
	_, err := s.Append(transcript.Notice{})
	fails(t, err, v.path+" is damaged")
	fails(t, s.Describe((*Info).Touch), v.path+" is damaged")
	must(t, s.Close())
	equal(t, Digest(read(t, v.path)), Digest(data))
}

func (v victim) edited(t *testing.T, edit func(*bolt.Tx) error) []byte {
	db, err := bolt.Open(v.path, 0o600, nil)
	must(t, err)
	must(t, errors.Join(db.Update(edit), db.Close()))
	return read(t, v.path)
}

func TestAWrongCountOfRecordsIsReported(t *testing.T) {
	v := newVictim(t)
	fails(t, v.suffer(t, v.edited(t, func(tx *bolt.Tx) error { return tx.Bucket(recordsBucket).SetSequence(7) })), "damaged")
}

func TestANewerFormatIsRefusedByNameAndLeftAlone(t *testing.T) {
	v := newVictim(t)
	err := v.suffer(t, v.edited(t, func(tx *bolt.Tx) error {
		return errors.Join(tx.Bucket(metaBucket).Put(formatKey, []byte("999")), tx.DeleteBucket(queueBucket))
	}))
	fails(t, err, "format 999")
	fails(t, err, "upgrade agent")
}
