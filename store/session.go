package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	bolt "go.etcd.io/bbolt"

	"agent/internal/transcript"
)

// allocSize is the step by which a session's file grows.
const allocSize = 256 << 10

// Session is an open session, whose lock this process holds until Close.
// Its methods may be called from any goroutine. Readers may be given the same
// event, so they must not modify the slices in its body.
type Session struct {
	db      *database
	secrets *secrets

	// recent has the records that were read last, each at its sequence number modulo the length.
	recent [64]atomic.Pointer[transcript.Event]

	// writing orders commits, and is taken before mu.
	writing sync.Mutex
	// verified is set once the records have been checked, and owned once the session has had an owner. All
	// three are guarded by writing.
	closed, verified, owned bool

	// mu guards the rest and is never held across a disk write.
	mu   sync.Mutex
	info Info
	live live
	wake chan struct{}
}

// Create makes an empty session and returns its ID. See Info.Provisional.
func (st *Store) Create(provisional bool) (string, error) {
	return st.create(Info{ID: transcript.NewID(), Provisional: provisional})
}

// CreateForScript makes a provisional session that is marked as Scripted.
func (st *Store) CreateForScript() (string, error) {
	return st.create(Info{ID: transcript.NewID(), Provisional: true, Scripted: true})
}

// ConversationID returns the ID of the session for a connector's conversation, whether or not it exists.
// The ID is a hash, so that no index has to be kept in step with the sessions.
func (st *Store) ConversationID(connector, conversation string) string {
	return Digest(fmt.Appendf(nil, "%q%q%q", st.workspace, connector, conversation))[:20]
}

// Converse returns the ID of the session for a connector's conversation, and creates the session if it is missing.
func (st *Store) Converse(connector, conversation string) (string, error) {
	st.creatingConversation.Lock()
	defer st.creatingConversation.Unlock()
	id := st.ConversationID(connector, conversation)
	if exists(filepath.Join(st.dir, id+journalExt)) {
		return id, nil
	}
	return st.create(Info{ID: id, Connector: connector, Conversation: conversation})
}

func (st *Store) create(info Info) (string, error) {
	now := time.Now().UTC()
	info.Workspace, info.Created, info.Used = st.workspace, now, now
	_, err := st.install(func(path string) (string, error) {
		return info.ID, sessionLayout.build(path, func(meta *bolt.Bucket) error { return putJSON(meta, infoKey, info) })
	})
	if err != nil {
		return "", fmt.Errorf("cannot create a session: %w", err)
	}
	return info.ID, nil
}

// install has build write a database under a temporary name, and then gives it its real name, so that a
// crash leaves no half-made file. build and install both return the ID that names the file.
func (st *Store) install(build func(path string) (string, error)) (string, error) {
	if err := os.MkdirAll(st.dir, 0o700); err != nil {
		return "", err
	}
	temp := filepath.Join(st.dir, transcript.NewID()+tempExt)
	defer os.Remove(temp)
	id, err := build(temp)
	if err != nil {
		return "", err
	}
	// A link never replaces a file, so if two processes create the same one, the first wins.
	path := filepath.Join(st.dir, id+journalExt)
	if err := os.Link(temp, path); err != nil && !errors.Is(err, os.ErrExist) {
		if err := os.Rename(temp, path); err != nil { // Some file systems have no hard links.
			return "", err
		}
	}
	return id, syncDir(st.dir)
}

// Open takes the session's lock, or fails at once with ErrLocked.
func (st *Store) Open(id string) (*Session, error) {
	s, err := st.openByID(id)
	if err == nil && s.isReserved() {
		return nil, errors.Join(ErrLocked, s.Close())
	}
	return s, err
}

func (st *Store) openByID(id string) (*Session, error) {
	path, err := st.Path(id)
	if err != nil {
		return nil, err
	}
	s, err := open(path)
	if err == nil {
		s.secrets = &st.secrets
	}
	return s, err
}

func open(path string) (*Session, error) {
	db, err := openDatabase(path)
	if err != nil {
		return nil, err
	}
	s := &Session{db: db, wake: make(chan struct{})}
	if err := db.view(s.load); err != nil {
		return nil, errors.Join(err, db.bolt.Close())
	}
	_ = writeSidecar(path, s.info) // A full disk must not keep anyone from reading.
	return s, nil
}

func (s *Session) load(tx *bolt.Tx) error {
	if err := getInfo(tx, &s.info); err != nil {
		return err
	}
	s.info.ID, s.info.LastSeq, s.info.Owner = IDOf(s.db.path), tx.Bucket(recordsBucket).Sequence(), nil
	if err := checkHead(tx, s.db.path); err != nil {
		return err
	}
	return s.live.load(tx)
}

func getInfo(tx *bolt.Tx, info *Info) error {
	return getJSON(tx.Bucket(metaBucket).Get(infoKey), "its description", info)
}

// ID is the session's ID.
func (s *Session) ID() string { return IDOf(s.db.path) }

// OutputDir is a folder for tools' long output. It is deleted with the session.
func (s *Session) OutputDir() string { return sibling(s.db.path, outputExt) }

// Info describes the session as it is now.
func (s *Session) Info() Info {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.info
}

// SetOwner records in the sidecar how other processes can reach this one. Nil clears that.
func (s *Session) SetOwner(owner *Owner) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.closed {
		return nil // The sidecar belongs to the process that has the lock now.
	}
	s.owned = s.owned || owner != nil
	s.mu.Lock()
	s.info.Owner = owner
	s.wakeReaders()
	s.mu.Unlock()
	return writeSidecar(s.db.path, s.Info())
}

// Describe changes the session's Info.
func (s *Session) Describe(change func(*Info)) error {
	return s.commit(func(_ *bolt.Tx, info *Info) error {
		change(info)
		return nil
	}, nil)
}

// Close saves the draft and frees the lock.
func (s *Session) Close() error {
	return errors.Join(s.save(), s.close(false))
}

// Purge closes the session and deletes all of it from the disk.
func (s *Session) Purge() error { return s.close(true) }

func (s *Session) close(purge bool) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	s.mu.Lock()
	if s.live.timer != nil {
		s.live.timer.Stop()
	}
	unused := s.info.Provisional && s.owned
	s.info.Owner = nil
	s.wakeReaders()
	s.mu.Unlock()
	if purge || unused && s.Info().Scripted { // An empty session has a retry key only if a script made it.
		return errors.Join(removeAll(keysOf(s.db.path)), s.db.discard())
	}
	if unused {
		return s.db.discard()
	}
	_ = writeSidecar(s.db.path, s.Info()) // If this fails, the next Open rewrites it.
	return s.db.bolt.Close()
}
