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

// The history of prompts is a file of JSON lines beside each session. Only the session's owner writes to
// it, any process can read it without a lock, and it is deleted with the session.
const (
	historyExt     = ".history"
	historyEntries = 1000
	historyBytes   = 8 << 20
)

type historyEntry struct {
	Time time.Time `json:"time"`
	Text string    `json:"text"`
}

// Remember adds text, with API keys concealed, to the history of prompts.
func (s *Session) Remember(text string) error {
	line, err := json.Marshal(historyEntry{time.Now().UTC(), s.Conceal(text)})
	s.writing.Lock()
	defer s.writing.Unlock()
	if err != nil || s.closed || len(line) >= historyBytes {
		return err
	}
	// The newline comes first, so that a line cut short by a crash does not spoil the next one.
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

	var all []historyEntry
	room := historyBytes
	for _, file := range files[:min(len(files), historyEntries)] {
		data := tail(filepath.Join(st.dir, file.Name()), room)
		room -= len(data)
		lines := bytes.Split(data, []byte{'\n'})
		for _, line := range slices.Backward(lines[max(len(lines)-historyEntries, 0):]) {
			if entry := (historyEntry{}); json.Unmarshal(line, &entry) == nil && entry.Text != "" {
				all = append(all, entry)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b historyEntry) int { return b.Time.Compare(a.Time) })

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
	_, _ = file.Seek(-int64(n), io.SeekEnd) // In a shorter file this fails, and reading begins at the start.
	data, _ := io.ReadAll(io.LimitReader(file, int64(n)))
	return data
}
