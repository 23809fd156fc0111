package store

import (
	"bytes"
	"errors"
	"io"
	"os"

	bolt "go.etcd.io/bbolt"

	"agent/internal/transcript"
)

// Backup copies the session as it is now, and needs no write to the data folder.
// It holds a transaction meanwhile, so w must not be one that can stall, as a connection can.
func (s *Session) Backup(w io.Writer) error {
	_ = s.save() // on a full disk the copy lacks only what the file lacks
	return s.db.view(func(tx *bolt.Tx) error {
		_, err := tx.WriteTo(w)
		return err
	})
}

// Snapshot is Backup for a reader that takes its time. The copy is a file beside the
// session, which closing deletes, or is in memory if there is no room for one.
func (s *Session) Snapshot() (io.ReadCloser, error) {
	if snapshot, err := s.snapshotFile(); err == nil {
		return snapshot, nil
	}
	var snapshot bytes.Buffer
	if err := s.Backup(&snapshot); err != nil {
		return nil, err
	}
	return io.NopCloser(&snapshot), nil
}

func (s *Session) snapshotFile() (io.ReadCloser, error) {
	file, err := os.OpenFile(sibling(s.db.path, "."+transcript.NewID()+unfinishedExt), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // where an open file can go at once, a crash leaves no copy
	snapshot := temporary{file}
	if err = s.Backup(file); err == nil {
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
		return st.claimImport(path)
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

// claimImport makes a copy this workspace's, and returns its ID.
func (st *Store) claimImport(path string) (string, error) {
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
		info.use(false, "", nil)
		return putJSON(tx.Bucket(metaBucket), infoKey, info)
	})
	return info.ID, errors.Join(err, db.bolt.Close())
}
