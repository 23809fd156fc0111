package store

import (
	"bytes"
	"errors"
	"io"
	"os"

	bolt "go.etcd.io/bbolt"

	"agent/internal/transcript"
)

// Backup writes a copy of the session's file to w, and works even if the data folder is full. It holds a
// transaction while it writes, so w must not be able to stall, as a network connection can.
func (s *Session) Backup(w io.Writer) error {
	_ = s.save() // On a full disk, copy what the file has.
	return s.db.view(func(tx *bolt.Tx) error {
		_, err := tx.WriteTo(w)
		return err
	})
}

// Snapshot returns a copy of the session's file that can be read slowly. The copy is a temporary file,
// which Close deletes, or is held in memory if no file can be written.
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
	file, err := os.OpenFile(sibling(s.db.path, "."+transcript.NewID()+tempExt), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // Where an open file can be deleted, a crash then leaves no copy behind.
	snapshot := deleteOnClose{file}
	err = s.Backup(file)
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, snapshot.Close())
	}
	return snapshot, nil
}

type deleteOnClose struct{ *os.File }

func (t deleteOnClose) Close() error {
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
		err = errors.Join(copyDatabase(file, snapshot), file.Close())
		if err == nil && check != nil {
			err = check(path)
		}
		if err != nil {
			return "", err
		}
		return st.claimImport(path)
	})
}

// copyDatabase copies only as many bytes as the snapshot's header says that it has. So a file of another
// kind is refused after its first bytes, and an endless stream cannot fill the disk.
func copyDatabase(file *os.File, snapshot io.Reader) error {
	const start = 128 << 10 // This covers both meta pages at any page size.
	if _, err := io.Copy(file, io.LimitReader(snapshot, start)); err != nil {
		return err
	}
	_, err := io.Copy(file, io.LimitReader(snapshot, sizeInHeader(file)-start))
	return err
}

// claimImport assigns the imported file at path to this workspace, and returns its session's ID.
func (st *Store) claimImport(path string) (string, error) {
	db, err := openDatabase(path)
	if err != nil {
		return "", err
	}
	var info Info
	err = db.update(func(tx *bolt.Tx) error {
		if err := getInfo(tx, &info); err != nil {
			return err
		}
		if _, err := st.Path(info.ID); err == nil || !validID(info.ID) {
			info.ID = transcript.NewID()
		}
		if info.ID != st.ConversationID(info.Connector, info.Conversation) {
			info.Connector, info.Conversation = "", "" // A copy of a conversation is an ordinary session.
		}
		info.Workspace, info.Trashed = st.workspace, false
		info.markUsed(false, "", nil)
		return putJSON(tx.Bucket(metaBucket), infoKey, info)
	})
	return info.ID, errors.Join(err, db.bolt.Close())
}
