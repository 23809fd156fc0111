package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// The history of prompts is a file of JSON lines beside each session. So only
// the session's owner writes to it, anyone reads it without a lock, and it goes
// when the session does.
const (
	historyExt     = ".history"
	historyEntries = 1000
	historyBytes   = 8 << 20
)

type typed struct {
	Time time.Time `json:"time"`
	Text string    `json:"text"`
}

// Remember adds text, without any key, to the workspace's history.
func (s *Session) Remember(text string) error {
	line, err := json.Marshal(typed{time.Now().UTC(), s.Conceal(text)})
	s.writing.Lock()
	defer s.writing.Unlock()
	if err != nil || s.closed || len(line) >= historyBytes {
		return err
	}
	// The break comes first, so that a line which a crash cut short costs no other.
	path, line := sibling(s.db.path, historyExt), append([]byte{'\n'}, line...)
	if info, err := os.Stat(path); err == nil && info.Size()+int64(len(line)) > historyBytes {
		kept := tail(path, min(historyBytes/2, historyBytes-len(line)))
		return os.WriteFile(path, append(kept, line...), 0o600)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(line)
	return errors.Join(err, file.Close())
}

// History returns what has been typed in the workspace's sessions, the newest
// first and nothing twice. What cannot be read is left out.
func (st *Store) History() []string {
	entries, _ := os.ReadDir(st.dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != historyExt {
			continue
		}
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })

	var all []typed
	room := historyBytes
	for _, file := range files[:min(len(files), historyEntries)] {
		data := tail(filepath.Join(st.dir, file.Name()), room)
		room -= len(data)
		lines := bytes.Split(data, []byte{'\n'})
		for _, line := range slices.Backward(lines[max(len(lines)-historyEntries, 0):]) {
			if entry := (typed{}); json.Unmarshal(line, &entry) == nil && entry.Text != "" {
				all = append(all, entry)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b typed) int { return b.Time.Compare(a.Time) })

	var texts []string
	seen := map[string]bool{}
	for _, entry := range all {
		if !seen[entry.Text] && len(texts) < historyEntries {
			texts, seen[entry.Text] = append(texts, entry.Text), true
		}
	}
	return texts
}

// tail returns up to n bytes from the end of a file.
func tail(path string, n int) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	_, _ = file.Seek(-int64(n), io.SeekEnd) // fails, and stays at the start, in a shorter file
	data, _ := io.ReadAll(io.LimitReader(file, int64(n)))
	return data
}
