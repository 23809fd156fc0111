package store

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"agent/internal/media"
	"agent/internal/transcript"
)

// Uploads are staged as plain files beside the sessions, so that any process can
// stage one without the session's lock, and the owner can take it from there.
const (
	uploadsFolder = "uploads"
	maxUploads    = 30
)

// ErrTooManyUploads means that a session has as many staged files as it may.
var ErrTooManyUploads = fmt.Errorf("a session holds at most %d unsent uploads: send or remove some", maxUploads)

// Stage keeps a file for a message that is yet to be sent, and returns its ID.
func (st *Store) Stage(sessionID string, file media.File) (string, error) {
	id := transcript.NewID()
	path, err := st.uploadPath(sessionID, id)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	if len(sweepUploads(filepath.Dir(path), sessionID)) >= maxUploads {
		return "", ErrTooManyUploads
	}
	staged, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	if err := errors.Join(gob.NewEncoder(staged).Encode(file), staged.Close()); err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	return id, nil
}

// Staged returns an upload of this session that has not expired.
func (st *Store) Staged(sessionID, id string) (media.File, error) {
	var file media.File
	path, err := st.uploadPath(sessionID, id)
	if err != nil {
		return file, err
	}
	sweepUploads(filepath.Dir(path), "")
	staged, err := os.Open(path)
	if err != nil {
		return file, uploadNotFound(id)
	}
	defer staged.Close()
	err = gob.NewDecoder(staged).Decode(&file)
	return file, err
}

// Unstage deletes an upload.
func (st *Store) Unstage(sessionID, id string) error {
	path, err := st.uploadPath(sessionID, id)
	if err == nil && os.Remove(path) != nil {
		return uploadNotFound(id)
	}
	return err
}

// sweepUploads deletes what has expired in dir, and returns the paths of the
// session's uploads that have not.
func sweepUploads(dir, sessionID string) (left []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if expired(entry) && !inPageDraft(path) {
			_ = os.Remove(path) // If this fails, the next sweep tries again.
		} else if strings.HasPrefix(entry.Name(), sessionID+"-") {
			left = append(left, path)
		}
	}
	return left
}

func (st *Store) uploadPath(sessionID, id string) (string, error) {
	journal, err := st.Path(sessionID)
	if err == nil && !validID(id) {
		err = uploadNotFound(id)
	}
	return filepath.Join(filepath.Dir(journal), uploadsFolder, sessionID+"-"+id), err
}

func uploadNotFound(id string) error {
	return fmt.Errorf("upload %.80q %w in this session: it has been sent, removed or has expired, so attach the file again", id, ErrNotFound)
}

// tempLifetime is how long an upload or a temporary file is kept after its last write.
const tempLifetime = 24 * time.Hour

// Sweep deletes the workspace's expired uploads and temporary files. An import that is killed leaves a
// temporary file as large as the session.
func (st *Store) Sweep() {
	sweepUploads(filepath.Join(st.dir, uploadsFolder), "")
	entries, _ := os.ReadDir(st.dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == tempExt && expired(entry) {
			_ = os.Remove(filepath.Join(st.dir, entry.Name())) // If this fails, the next sweep tries again.
		}
	}
}

func expired(entry fs.DirEntry) bool {
	stat, err := entry.Info()
	return err == nil && time.Since(stat.ModTime()) > tempLifetime
}
