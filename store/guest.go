package store

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	bolt "go.etcd.io/bbolt"

	"agent/internal/transcript"
)

const (
	// guestName has a hyphen, which no session's ID has, so listings pass it by.
	guestName = "guest-chat"
	// guestFormat is the version of the guest file's layout and of its rows.
	guestFormat = 1
)

var framesBucket = []byte("frames") // conversation → a bucket of position → Frame

// guestTables are the buckets that hold a Table.
func guestTables() [][]byte {
	var names [][]byte
	for _, name := range []string{"visits", "conversations", "transcripts", "retries", "questions", "tickets", "gates", "pairs"} {
		names = append(names, []byte(name))
	}
	return names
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

// OpenGuests takes the lock of the guest file, which it makes if need be, or
// fails at once with ErrLocked. Rows expire by the clock now.
func (st *Store) OpenGuests(now func() time.Time) (*Guests, error) {
	path, kind := st.guestPath(), layout{"a guest file", guestFormat, append(guestTables(), metaBucket, framesBucket)}
	if !exists(path) {
		if err := st.createGuests(kind); err != nil {
			return nil, err
		}
	}
	db, err := kind.open(path)
	if err != nil {
		return nil, err
	}
	db.bolt.AllocSize = allocSize
	_ = os.Remove(sibling(path, sidecarExt)) // that of a listener that died, if any
	if err := db.view(checkGuests); err != nil {
		return nil, errors.Join(err, db.bolt.Close())
	}
	return &Guests{db, now}, nil
}

// createGuests links a finished file into place, so that of two processes one wins.
func (st *Store) createGuests(kind layout) error {
	if err := os.MkdirAll(st.dir, 0o700); err != nil {
		return err
	}
	unfinished := filepath.Join(st.dir, transcript.NewID()+unfinishedExt)
	defer os.Remove(unfinished)
	if err := kind.build(unfinished, func(*bolt.Bucket) error { return nil }); err != nil {
		return err
	}
	if err := os.Link(unfinished, st.guestPath()); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncDir(st.dir)
}

// checkGuests comes before the first write, so that a damaged file is left as it is.
func checkGuests(tx *bolt.Tx) error {
	var check func(*bolt.Bucket) error
	check = func(bucket *bolt.Bucket) error {
		return bucket.ForEach(func(key, stored []byte) error {
			if stored == nil {
				return check(bucket.Bucket(key))
			} else if !intact(stored) {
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

// Announce tells other processes, until Close, whom to ask instead of opening the file.
func (g *Guests) Announce(listener Listener) error {
	data, err := json.Marshal(listener)
	if err != nil {
		return err
	}
	return replaceFile(sibling(g.db.path, sidecarExt), data)
}

// GuestListener returns the process that has announced itself. It may have died since.
func (st *Store) GuestListener() (listener Listener, found bool) {
	data, err := os.ReadFile(sibling(st.guestPath(), sidecarExt))
	found = err == nil && json.Unmarshal(data, &listener) == nil
	return listener, found
}

// Close frees the lock.
func (g *Guests) Close() error {
	_ = os.Remove(sibling(g.db.path, sidecarExt)) // there is none unless it was announced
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
