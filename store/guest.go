package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	bolt "go.etcd.io/bbolt"
)

const (
	// guestName has a hyphen, which no session's ID has, so listings skip the file.
	guestName = "guest-chat"
	// guestFormat is the version of the guest file's layout and of its rows.
	guestFormat = 1
)

var framesBucket = []byte("frames") // conversation → a bucket of position → Frame

// guestTables are the buckets that hold a Table.
func guestTables() [][]byte {
	return bytes.Fields([]byte("visits conversations transcripts retries questions tickets gates pairs"))
}

// Guests is the workspace's guest file, whose lock this process holds until Close.
type Guests struct {
	db  *database
	now func() time.Time
}

// Listener is the process that serves the guest chat.
type Listener struct {
	PID     int    `json:"pid"`
	Address string `json:"address"`
	Socket  string `json:"socket"`
}

func (st *Store) guestPath() string { return filepath.Join(st.dir, guestName+journalExt) }

// OpenGuests opens the guest file, creating it if it is missing. It fails at once with ErrLocked if
// another process has the file. now is the clock by which rows expire.
func (st *Store) OpenGuests(now func() time.Time) (*Guests, error) {
	path, kind := st.guestPath(), layout{"a guest file", guestFormat, append(guestTables(), metaBucket, framesBucket)}
	if !exists(path) {
		build := func(temp string) (string, error) {
			return guestName, kind.build(temp, func(*bolt.Bucket) error { return nil })
		}
		if _, err := st.install(build); err != nil {
			return nil, err
		}
	}
	db, err := kind.open(path, nil)
	if err != nil {
		return nil, err
	}
	_ = os.Remove(sibling(path, sidecarExt)) // A listener that died may have left one.
	if err := db.view(checkGuests); err != nil {
		return nil, errors.Join(err, db.bolt.Close())
	}
	return &Guests{db, now}, nil
}

// checkGuests verifies all checksums before the first write, so that a damaged file is never changed.
func checkGuests(tx *bolt.Tx) error {
	var check func(*bolt.Bucket) error
	check = func(bucket *bolt.Bucket) error {
		return bucket.ForEach(func(key, stored []byte) error {
			if stored == nil {
				return check(bucket.Bucket(key))
			}
			if !checksumOK(stored) {
				return damage("a row fails its checksum")
			}
			return nil
		})
	}
	for _, name := range append(guestTables(), framesBucket) {
		if err := check(tx.Bucket(name)); err != nil {
			return err
		}
	}
	return nil
}

// Announce tells other processes, until Close, to ask listener instead of opening the file.
func (g *Guests) Announce(listener Listener) error {
	return writeJSONFile(sibling(g.db.path, sidecarExt), listener)
}

// GuestListener returns the process that has announced itself. It may have died since.
func (st *Store) GuestListener() (listener Listener, found bool) {
	err := readJSONFile(sibling(st.guestPath(), sidecarExt), &listener)
	return listener, err == nil
}

// Close frees the lock.
func (g *Guests) Close() error {
	_ = os.Remove(sibling(g.db.path, sidecarExt)) // It exists only after Announce.
	return g.db.bolt.Close()
}

// Sweep deletes all that has expired.
func (g *Guests) Sweep() error {
	return g.Update(func(tx *GuestTx) {
		for _, name := range guestTables() {
			table := Table[json.RawMessage]{tx, string(name)}
			for _, key := range tx.keys(name) {
				if _, live := table.Get(key); !live {
					table.Delete(key)
				}
			}
		}
		for _, conversation := range tx.keys(framesBucket) {
			if _, live := tx.transcripts().Get(conversation); !live {
				tx.Erase(conversation)
			}
		}
	})
}
