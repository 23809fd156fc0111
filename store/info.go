package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"time"

	"agent/internal/transcript"
)

// Info describes a session.
type Info struct {
	ID        string    `json:"id"`
	Title     string    `json:"title"`
	Workspace string    `json:"workspace"`
	Created   time.Time `json:"created"`
	// Used is when the user last opened it, typed in it or sent to it.
	Used    time.Time `json:"used"`
	LastSeq uint64    `json:"last_seq"`
	Trashed bool      `json:"trashed"`
	// Connector and Conversation are set when the session belongs to someone outside.
	Connector    string `json:"connector,omitempty"`
	Conversation string `json:"conversation,omitempty"`
	// Provisional marks a session that is deleted on closing if it still has
	// no record and no draft.
	Provisional bool `json:"provisional,omitempty"`
	// Owner is the last process to claim the session. It may have died since.
	Owner *Owner `json:"owner,omitempty"`

	// Size is that of the session's file.
	Size int64 `json:"size,omitempty"`
	// Damage says why the session cannot be opened, where that is known.
	Damage string `json:"damage,omitempty"`
}

// Owner is a process that runs a session or shows it.
type Owner struct {
	PID int `json:"pid"`
	// Kind says what the process is; the host gives it meaning.
	Kind   string `json:"kind"`
	Socket string `json:"socket"`
}

// describe reads a session's sidecar. If the lock is free, it rebuilds one that
// is missing, broken, older than the journal, or left by an owner that died.
func describe(path string) (Info, error) {
	stat, err := os.Stat(path)
	if err != nil {
		return Info{}, sessionNotFound(IDOf(path))
	}
	info, err := readSidecar(path)
	if err != nil {
		info = Info{ID: IDOf(path), Used: stat.ModTime().UTC()}
	}
	if err != nil || info.Owner != nil || outdated(path) {
		switch s, err := open(path); {
		case err == nil:
			info = s.Info()
			_ = s.Close() // nothing was written that could be lost
		case errors.Is(err, ErrNotFound):
			return Info{}, err
		case !errors.Is(err, ErrLocked):
			info.Damage = err.Error()
		}
	}
	info.Size = stat.Size()
	return info, nil
}

// Mend rewrites the sidecar of the session at path from its journal, and reports
// whether it was missing or wrong.
func Mend(path string) (bool, error) {
	before, _ := os.ReadFile(sibling(path, sidecarExt))
	s, err := open(path)
	if err != nil {
		return false, err
	}
	after, err := os.ReadFile(sibling(path, sidecarExt))
	return !bytes.Equal(before, after), errors.Join(err, s.Close())
}

// outdated reports whether the journal has been written since its sidecar.
func outdated(path string) bool {
	journal, journalErr := os.Stat(path)
	sidecar, sidecarErr := os.Stat(sibling(path, sidecarExt))
	return journalErr != nil || sidecarErr != nil || journal.ModTime().After(sidecar.ModTime())
}

func readSidecar(path string) (Info, error) {
	var info Info
	data, err := os.ReadFile(sibling(path, sidecarExt))
	if err == nil {
		err = json.Unmarshal(data, &info)
	}
	if err == nil && info.ID != IDOf(path) {
		err = errors.New("the sidecar is another session's")
	}
	return info, err
}

// writeSidecar replaces the sidecar unless it is current. The caller holds the session's lock.
func writeSidecar(path string, info Info) error {
	data, err := json.Marshal(info)
	if err != nil {
		return err
	}
	sidecar := sibling(path, sidecarExt)
	if old, _ := os.ReadFile(sidecar); bytes.Equal(old, data) && !outdated(path) {
		return nil
	}
	return replaceFile(sidecar, data)
}

// replaceFile never lets a reader see part of data.
func replaceFile(path string, data []byte) error {
	err := os.WriteFile(path+unfinishedExt, data, 0o600)
	if err == nil {
		err = os.Rename(path+unfinishedExt, path)
	}
	if err != nil {
		_ = os.Remove(path + unfinishedExt)
	}
	return err
}

// use notes that the user gave the session something, which may name it.
func (info *Info) use(text string, files []transcript.File) {
	info.Used, info.Provisional = time.Now().UTC(), false
	if info.Title != "" {
		return
	}
	const longest = 60
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if line == "" && len(files) > 0 {
		line = files[0].Name
	}
	title := []rune(transcript.Line(strings.TrimSpace(line[:min(len(line), 8*longest)])))
	if len(title) > longest {
		title = append(title[:longest-1], '…')
	}
	info.Title = string(title)
}

// Touch makes the session the most recently used.
func (info *Info) Touch() { info.Used = time.Now().UTC() }

// Listing is what scripts and the page are told of a session.
type Listing struct {
	ID      string    `json:"id"`
	Title   string    `json:"title"`
	Created time.Time `json:"created,omitzero"`
	Used    time.Time `json:"used"`
	Size    int64     `json:"size"`
	Trashed bool      `json:"trashed"`
	// Owner is the Kind of the process that has the session, if one has.
	Owner        string `json:"owner,omitempty"`
	Damage       string `json:"damage,omitempty"`
	Connector    string `json:"connector,omitempty"`
	Conversation string `json:"conversation,omitempty"`
}

// Listing leaves out what only agent's own processes need.
func (info Info) Listing() Listing {
	listing := Listing{info.ID, info.Title, info.Created, info.Used, info.Size, info.Trashed, "", info.Damage, info.Connector, info.Conversation}
	if info.Owner != nil {
		listing.Owner = info.Owner.Kind
	}
	return listing
}
