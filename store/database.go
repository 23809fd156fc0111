package store

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"runtime/debug"
	"strconv"
	"syscall"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"agent/internal/transcript"
)

// The buckets of a session's file.
var (
	metaBucket    = []byte("meta")    // formatKey, infoKey
	recordsBucket = []byte("records") // sequence number → event
	indexBucket   = []byte("index")   // type, 0, sequence number → nothing
	queueBucket   = []byte("queue")   // message ID → sequence number of its Queued
	keysBucket    = []byte("keys")    // retry key → sequence number of its first use
	liveBucket    = []byte("live")    // replyKey, draftKey, foldsKey, attachedKey
	filesBucket   = []byte("files")   // file ID → a bucket of infoKey and chunks

	formatKey   = []byte("format")
	infoKey     = []byte("info")
	replyKey    = []byte("reply")
	attachedKey = []byte("attached")
	draftKey    = []byte("draft")
	foldsKey    = []byte("folds")
)

// ErrLocked means that another process has the session open.
var ErrLocked = errors.New("the session is open in another process")

// database is an open bbolt file. Its methods turn bbolt's panics and memory faults into errors.
type database struct {
	bolt *bolt.DB
	path string
	// unwritable is nil unless the file is open read-only. It is then the reason, which every write returns.
	unwritable error
}

// layout describes a kind of bbolt file. name is for messages, and format is the version of the buckets
// and of the records in them.
type layout struct {
	name    string
	format  int
	buckets [][]byte
}

var sessionLayout = layout{name: "a session", format: 1, buckets: [][]byte{
	metaBucket, recordsBucket, indexBucket, queueBucket, keysBucket, liveBucket, filesBucket,
}}

// build creates a file with the layout's buckets, and calls fill to add to its meta bucket.
func (l layout) build(path string, fill func(meta *bolt.Bucket) error) error {
	options := boltOptions()
	options.NoSync, options.NoGrowSync = true, true // Nothing can find the file yet, so one sync at the end is enough.
	db, err := bolt.Open(path, 0o600, options)
	if err != nil {
		return err
	}
	db.AllocSize = allocSize
	return errors.Join(db.Update(func(tx *bolt.Tx) error {
		for _, name := range l.buckets {
			if _, err := tx.CreateBucket(name); err != nil {
				return err
			}
		}
		meta := tx.Bucket(metaBucket)
		return errors.Join(meta.Put(formatKey, []byte(strconv.Itoa(l.format))), fill(meta))
	}), db.Sync(), db.Close())
}

// openDatabase opens a session's file for writing or, if that is not allowed, for reading.
func openDatabase(path string) (*database, error) {
	db, err := sessionLayout.open(path, nil)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		db, err = sessionLayout.open(path, err)
	}
	NoteProblem(path, err)
	return db, err
}

// open opens an existing file, and fails with ErrLocked instead of waiting for the lock. It opens
// the file read-only if unwritable, the reason why the file cannot be written, is not nil.
func (l layout) open(path string, unwritable error) (*database, error) {
	db := &database{path: path, unwritable: unwritable}
	var file *os.File
	options := boltOptions()
	options.ReadOnly, options.PreLoadFreelist = unwritable != nil, true
	options.OpenFile = func(name string, flag int, mode fs.FileMode) (*os.File, error) {
		if stat, err := os.Stat(name); err == nil && stat.Size() == 0 {
			return nil, damage("it is empty") // bbolt would turn it into a new database.
		}
		var err error
		file, err = os.OpenFile(name, flag&^os.O_CREATE, mode)
		return file, err
	}
	returned := false
	err := db.catchFaults(func() (err error) {
		db.bolt, err = bolt.Open(path, 0o600, options)
		returned = true
		return err
	})
	var damaged *DamagedError
	var errno syscall.Errno
	switch {
	case !returned:
		unlockAndClose(file)
		return nil, err
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, ErrLocked
	case errors.Is(err, fs.ErrNotExist):
		return nil, sessionNotFound(IDOf(path))
	case errors.As(err, &damaged), errors.As(err, &errno):
		return nil, err
	case err != nil:
		return nil, &DamagedError{path, err.Error()}
	}
	if err := db.view(func(tx *bolt.Tx) error { return l.checkHeader(tx, path) }); err != nil {
		return nil, errors.Join(err, db.bolt.Close())
	}
	db.bolt.AllocSize = allocSize
	return db, nil
}

func boltOptions() *bolt.Options {
	// Any timeout below bbolt's retry interval means one try.
	return &bolt.Options{Timeout: 1, InitialMmapSize: initialMmapSize, NoStatistics: true}
}

func (l layout) checkHeader(tx *bolt.Tx, path string) error {
	stat, err := os.Stat(path)
	if err != nil {
		return sessionNotFound(IDOf(path)) // It was purged while we took the lock.
	}
	if stat.Size() < tx.Size() {
		return damage("it is cut short")
	}
	meta := tx.Bucket(metaBucket)
	if meta == nil {
		return damage("it is not %s", l.name)
	}
	if err := l.checkFormat(meta.Get(formatKey)); err != nil {
		return err
	}
	for _, name := range l.buckets {
		if tx.Bucket(name) == nil {
			return damage("it lacks the bucket %s", name)
		}
	}
	return nil
}

func (l layout) checkFormat(stored []byte) error {
	version, err := strconv.Atoi(string(stored))
	if err != nil || version < 1 {
		return damage("it has no format version")
	}
	if version > l.format {
		return &NewerError{Cause: fmt.Sprintf("it has format %d, and this agent reads up to format %d", version, l.format)}
	}
	return nil
}

func (db *database) view(read func(*bolt.Tx) error) error {
	return db.catchFaults(func() error { return db.bolt.View(read) })
}

// query runs read in a read-only transaction, and returns its result.
func query[T any](s *Session, read func(*bolt.Tx) (T, error)) (result T, err error) {
	err = s.db.view(func(tx *bolt.Tx) (err error) {
		result, err = read(tx)
		return err
	})
	return result, err
}

func (db *database) update(write func(*bolt.Tx) error) error {
	if db.unwritable != nil {
		return db.unwritable
	}
	err := db.catchFaults(func() error { return db.bolt.Update(write) })
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		// The pages that did fit lie past the last commit, and would keep the disk full.
		_ = db.view(func(tx *bolt.Tx) error { return os.Truncate(db.path, tx.Size()) })
	}
	return err
}

// catchFaults calls use, and turns a panic or a memory fault into a
// DamagedError. It also notes any damage for listings.
func (db *database) catchFaults(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = damage("a page of it is missing or unreadable")
		}
		err = withPath(db.path, err)
		NoteProblem(db.path, err)
	}()
	return use()
}

// putJSON stores value as JSON, preceded by the CRC-32 of that JSON.
func putJSON(bucket *bolt.Bucket, key []byte, value any) error {
	data, err := transcript.JSON(value)
	if err != nil {
		return err
	}
	return putChecked(bucket, key, data)
}

func putChecked(bucket *bolt.Bucket, key, data []byte) error {
	sum := binary.BigEndian.AppendUint32(make([]byte, 0, crc32.Size+len(data)), crc32.ChecksumIEEE(data))
	return bucket.Put(key, append(sum, data...))
}

// getJSON decodes what putJSON stored. what names the value in an error.
func getJSON(stored []byte, what string, value any) error {
	switch {
	case stored == nil:
		return damage("%s is missing", what)
	case !checksumOK(stored):
		return damage("%s fails its checksum", what)
	}
	if err := json.Unmarshal(stored[crc32.Size:], value); err != nil {
		return damage("%s: %v", what, err)
	}
	return nil
}

func checksumOK(stored []byte) bool {
	return len(stored) >= crc32.Size && binary.BigEndian.Uint32(stored) == crc32.ChecksumIEEE(stored[crc32.Size:])
}

func encodeNumber(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }
