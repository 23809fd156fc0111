package store

import (
	"errors"
	"io"
	"os"

	bolt "go.etcd.io/bbolt"

	"agent/internal/transcript"
)

// Snapshot copies the session as it is now, and returns the copy to read at
// leisure. Closing it deletes it.
func (s *Session) Snapshot() (io.ReadCloser, error) {
	if err := s.save(); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(sibling(s.db.path, "."+transcript.NewID()+unfinishedExt), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // where an open file can go at once, a crash leaves no copy
	snapshot := temporary{file}
	err = s.db.view(func(tx *bolt.Tx) error {
		_, err := tx.WriteTo(file)
		return err
	})
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, snapshot.Close())
	}
	return snapshot, nil
}

type temporary struct{ *os.File }

func (t temporary) Close() error {
	defer os.Remove(t.Name())
	return t.File.Close()
}

// Import adds a snapshot to this workspace and returns its ID, which is the
// original's unless that is taken. check, if given, gets the path of the copy
// before anything else opens it.
func (st *Store) Import(snapshot io.Reader, check func(path string) error) (string, error) {
	st.Sweep()
	return st.install(func(path string) (string, error) {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return "", err
		}
		if err = errors.Join(receive(file, snapshot), file.Close()); err == nil && check != nil {
			err = check(path)
		}
		if err != nil {
			return "", err
		}
		return st.adopt(path)
	})
}

// receive copies no more than the snapshot says that it has, so that a wrong file
// is refused by its start, and an endless one cannot fill the disk.
func receive(file *os.File, snapshot io.Reader) error {
	const start = 128 << 10 // holds both meta pages, at any page size
	if _, err := io.Copy(file, io.LimitReader(snapshot, start)); err != nil {
		return err
	}
	_, err := io.Copy(file, io.LimitReader(snapshot, statedSize(file)-start))
	return err
}

func (st *Store) adopt(path string) (string, error) {
	db, err := openDatabase(path)
	if err != nil {
		return "", err
	}
	var info Info
	err = db.update(func(tx *bolt.Tx) error {
		if err := getJSON(tx.Bucket(metaBucket).Get(infoKey), "its description", &info); err != nil {
			return err
		}
		if _, err := st.Path(info.ID); err == nil || !validID.MatchString(info.ID) {
			info.ID = transcript.NewID()
		}
		if info.ID != st.ConversationID(info.Connector, info.Conversation) {
			info.Connector, info.Conversation = "", "" // a copy is the user's own
		}
		info.Workspace, info.Trashed = st.workspace, false
		info.use("", nil)
		return putJSON(tx.Bucket(metaBucket), infoKey, info)
	})
	return info.ID, errors.Join(err, db.bolt.Close())
}
