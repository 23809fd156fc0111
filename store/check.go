package store

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"io"
	"os"

	bolt "go.etcd.io/bbolt"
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

// checkRecords comes before a session's first write, so that a damaged journal
// is left as it is. It decodes nothing, and so is quick at any length.
func checkRecords(tx *bolt.Tx) error {
	var seq uint64
	return tx.Bucket(recordsBucket).ForEach(func(key, stored []byte) error {
		if seq++; !bytes.Equal(key, number(seq)) || !intact(stored) {
			return damage(fmt.Sprintf("record %d fails its checksum", seq))
		}
		return nil
	})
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
		for seq := range tx.Bucket(recordsBucket).Sequence() {
			if _, err := record(tx, seq+1); err != nil {
				return err
			}
		}
		err := tx.Bucket(filesBucket).ForEachBucket(func(id []byte) error {
			_, err := readFile(tx, string(id))
			return err
		})
		if err != nil {
			return err
		}
		for fault := range tx.Check() {
			err = damage(fault.Error())
		}
		return err
	})
}
