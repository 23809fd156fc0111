package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/fnv"
	"io"
	"os"

	bolt "go.etcd.io/bbolt"

	"agent/internal/transcript"
)

// checkHead detects a journal that has lost its last records. Such a journal would otherwise look like a
// shorter one, and be overwritten.
func checkHead(tx *bolt.Tx, path string) error {
	records := tx.Bucket(recordsBucket)
	head := records.Sequence()
	if last, _ := records.Cursor().Last(); (last != nil || head != 0) && !bytes.Equal(last, encodeNumber(head)) {
		return damage("its count of records is wrong")
	}
	// With a bad meta page, bbolt silently goes back one commit. That is correct after
	// a power cut, but it is damage if the sidecar shows that the commit had finished.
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

// readMetaPage reads the meta page at offset, and reports whether its checksum is good.
func readMetaPage(file io.ReaderAt, offset int64) (meta metaPage, sound bool) {
	data := make([]byte, binary.Size(meta))
	if _, err := file.ReadAt(data, offset); err != nil {
		return meta, false
	}
	_, _ = binary.Decode(data, binary.NativeEndian, &meta) // This cannot fail: data has the size of meta.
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

// sizeInHeader returns the size that a bbolt file's meta pages give it, or 0 for any other file.
func sizeInHeader(file io.ReaderAt) int64 {
	first, sound := readMetaPage(file, 0)
	if !sound {
		return 0
	}
	if second, sound := readMetaPage(file, int64(first.PageSize)); sound {
		first.Pages = max(first.Pages, second.Pages)
	}
	return int64(first.Pages) * int64(first.PageSize)
}

// checkRecords verifies every record's checksum and type. It runs before a session's first
// write, so that a journal that is damaged or from a later release is never changed. It
// decodes nothing, and so is quick at any length.
func checkRecords(tx *bolt.Tx) error {
	types := []string{""} // by sequence number
	err := tx.Bucket(recordsBucket).ForEach(func(key, stored []byte) error {
		seq := uint64(len(types))
		if !bytes.Equal(key, encodeNumber(seq)) || !checksumOK(stored) {
			return damage("record %d fails its checksum", seq)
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

// Verify checks a session's records against their checksums. List does that only for a file that has
// changed. A session that is in use is not checked, and is reported as having no problem.
func (st *Store) Verify(id string) Problem {
	s, err := st.Open(id)
	if err != nil {
		return ProblemOf(err)
	}
	defer s.Close()
	return ProblemOf(s.db.view(checkRecords))
}

// Check verifies all of a session's file against its checksums, and then has bbolt check its structure. On a
// damaged file that last step can crash in a way that recover cannot catch, so run Check in a process of its own.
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
			err = damage("%v", fault)
		}
		return err
	})
}
