package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"io"
	"os"

	bolt "go.etcd.io/bbolt"

	"agent/internal/transcript"
)

// checkHead catches a journal that has lost its end, which would otherwise pass
// for a shorter one and be written over.
func checkHead(tx *bolt.Tx, path string) error {
	records := tx.Bucket(recordsBucket)
	head := records.Sequence()
	if last, _ := records.Cursor().Last(); (last != nil || head != 0) && !bytes.Equal(last, number(head)) {
		return damage("its count of records is wrong")
	}
	// With a bad meta page, bbolt silently goes back one commit. That is right
	// after a power cut, unless the sidecar shows that the commit had finished.
	if known, err := readSidecar(path); err == nil && known.LastSeq > head && hasBadMetaPage(path, tx.DB().Info().PageSize) {
		return damage("its last commit cannot be read")
	}
	return nil
}

// metaPage is the start of one of the two pages with which a bbolt file begins.
type metaPage struct {
	Header                          [16]byte
	Magic, Version, PageSize, Flags uint32
	Root                            [2]uint64
	Freelist, Pages, Tx, Checksum   uint64
}

// readMetaPage reports whether there is a sound one at offset.
func readMetaPage(file io.ReaderAt, offset int64) (meta metaPage, sound bool) {
	data := make([]byte, binary.Size(meta))
	if _, err := file.ReadAt(data, offset); err != nil {
		return meta, false
	}
	_, _ = binary.Decode(data, binary.NativeEndian, &meta) // data has its size
	sum := fnv.New64a()
	sum.Write(data[len(meta.Header) : len(data)-sum.Size()])
	return meta, sum.Sum64() == meta.Checksum
}

func hasBadMetaPage(path string, pageSize int) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	_, first := readMetaPage(file, 0)
	_, second := readMetaPage(file, int64(pageSize))
	return !first || !second
}

// statedSize is the length that a bbolt file gives itself, or 0 for any other file.
func statedSize(file io.ReaderAt) int64 {
	first, sound := readMetaPage(file, 0)
	if !sound {
		return 0
	}
	if second, sound := readMetaPage(file, int64(first.PageSize)); sound {
		first.Pages = max(first.Pages, second.Pages)
	}
	return int64(first.Pages) * int64(first.PageSize)
}

// checkRecords comes before a session's first write, so that a journal which is damaged,
// or a later release's, is left as it is. It decodes nothing, and so is quick at any length.
func checkRecords(tx *bolt.Tx) error {
	types := []string{""} // by sequence number
	err := tx.Bucket(recordsBucket).ForEach(func(key, stored []byte) error {
		seq := uint64(len(types))
		if !bytes.Equal(key, number(seq)) || !intact(stored) {
			return damage(fmt.Sprintf("record %d fails its checksum", seq))
		}
		name, err := recordType(stored)
		types = append(types, name)
		return err
	})
	if err != nil {
		return err
	}
	return checkIndexes(tx, types)
}

// checkIndexes compares the buckets that have no checksums with the types of the records.
func checkIndexes(tx *bolt.Tx, types []string) error {
	expect := func(seq []byte, wanted ...string) error {
		if len(seq) == 8 {
			if n := binary.BigEndian.Uint64(seq); n > 0 && n < uint64(len(types)) && (wanted == nil || types[n] == wanted[0]) {
				return nil
			}
		}
		return damage("an index is wrong")
	}
	return cmp.Or(
		tx.Bucket(indexBucket).ForEach(func(key, _ []byte) error {
			name, seq, _ := bytes.Cut(key, []byte{0})
			return expect(seq, string(name))
		}),
		tx.Bucket(queueBucket).ForEach(func(_, seq []byte) error { return expect(seq, transcript.Queued{}.Type()) }),
		tx.Bucket(keysBucket).ForEach(func(_, seq []byte) error { return expect(seq) }),
	)
}

func checkFiles(tx *bolt.Tx) error {
	return tx.Bucket(filesBucket).ForEachBucket(func(id []byte) error {
		_, err := readFile(tx, string(id))
		return err
	})
}

// Verify reads a session's records against their checksums, which List does only
// for a file that has changed. It finds no problem in a session that is in use.
func (st *Store) Verify(id string) Problem {
	path, err := st.Path(id)
	if err != nil {
		return Problem{}
	}
	s, err := open(path)
	if err != nil {
		return ProblemOf(err)
	}
	defer s.Close()
	return ProblemOf(s.db.view(checkRecords))
}

// Check reads the whole of a session's file against its checksums, and then
// has bbolt check its structure. That last step can crash on a damaged file
// beyond recovery, so Check belongs in a process of its own.
func Check(path string) error {
	db, err := openDatabase(path)
	if err != nil {
		return err
	}
	defer db.bolt.Close()
	return db.view(func(tx *bolt.Tx) error {
		if err := (&Session{db: db}).load(tx); err != nil {
			return err
		}
		if err := checkRecords(tx); err != nil {
			return err
		}
		for seq := range tx.Bucket(recordsBucket).Sequence() {
			if _, err := record(tx, seq+1); err != nil {
				return err
			}
		}
		err := checkFiles(tx)
		if err != nil {
			return err
		}
		for fault := range tx.Check() {
			err = damage(fault.Error())
		}
		return err
	})
}
