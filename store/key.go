package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"agent/internal/transcript"
)

// keysFolder has a file for each retry key, which holds the ID of its session.
const keysFolder = "keys"

// SessionOfKey returns the session in which this workspace first used a retry
// key, or "" if there is none or it has been purged.
func (st *Store) SessionOfKey(key string) string {
	id, _ := os.ReadFile(st.keyPath(key))
	if _, err := st.Path(string(id)); err != nil {
		return ""
	}
	return string(id)
}

// BindKey binds a retry key to the session id, unless the key is already bound, and returns the key's session. A
// retry that names no session thus finds the session of the first try, even if both run at once.
func (st *Store) BindKey(key, id string) (string, error) {
	path := st.keyPath(key)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	temp := path + "." + transcript.NewID()
	defer os.Remove(temp)
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_SYNC, 0o600)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(id)
	if err := errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	err = os.Link(temp, path)
	if errors.Is(err, fs.ErrExist) {
		if bound := st.SessionOfKey(key); bound != "" {
			return bound, nil
		}
		err = os.Rename(temp, path)
	}
	if err != nil {
		return "", err
	}
	return id, syncDir(filepath.Dir(path))
}

func (st *Store) keyPath(key string) string {
	return filepath.Join(st.dir, keysFolder, Digest([]byte(key)))
}

// keysOf returns the files of the retry keys that are bound to the session at path.
func keysOf(path string) (paths []string) {
	dir := filepath.Join(filepath.Dir(path), keysFolder)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		file := filepath.Join(dir, entry.Name())
		if id, _ := os.ReadFile(file); string(id) == IDOf(path) {
			paths = append(paths, file)
		}
	}
	return paths
}
