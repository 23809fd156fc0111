package store

import (
	"bytes"
	"cmp"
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
	// Scripted says that a script used the session last. Attended is then the last
	// time that a person used it, or zero if none has.
	Scripted bool      `json:"scripted,omitempty"`
	Attended time.Time `json:"attended,omitzero"`
	// Connector and Conversation are set if the session is a conversation on a connector.
	Connector    string `json:"connector,omitempty"`
	Conversation string `json:"conversation,omitempty"`
	// Provisional marks a session that is deleted on closing if it still has
	// no record and no draft.
	Provisional bool `json:"provisional,omitempty"`
	// Owner is the last process to claim the session. It may have died since.
	Owner *Owner `json:"owner,omitempty"`

	// Size is that of the session's file and of its commands' saved output.
	Size int64 `json:"size,omitempty"`
	// Problem is set if the session is known to be damaged or of a newer version.
	Problem
}

// Owner is a process that runs a session or shows it.
type Owner struct {
	PID int `json:"pid"`
	// Kind is the kind of process, such as a terminal. The host defines the values.
	Kind   string `json:"kind"`
	Socket string `json:"socket"`
}

// readInfo returns a session's Info from its sidecar. If the session is not locked, it first rebuilds a
// sidecar that is missing, broken, older than the journal, or left by an owner that died.
func readInfo(path string) (Info, error) {
	stat, err := os.Stat(path)
	if err != nil {
		return Info{}, sessionNotFound(IDOf(path))
	}
	info, err := readSidecar(path)
	if err != nil {
		info = Info{ID: IDOf(path), Used: stat.ModTime().UTC()}
	}
	noted, hasProblem := readProblemFile(path)
	info.Problem = noted.Problem
	// A session's owner does not update the sidecar at every commit, so a stale sidecar
	// suggests outside damage only if it names no owner.
	suspect := info.Owner == nil && (err != nil || sidecarIsStale(path)) || hasProblem && !noted.Modified.Equal(stat.ModTime())
	if suspect || info.Owner != nil {
		switch s, err := open(path); {
		case err == nil:
			info = s.Info()
			info.Problem = noted.Problem
			if suspect {
				info.Problem = s.recheck(hasProblem)
			}
			_ = s.Close() // Nothing was written that could be lost.
		case errors.Is(err, ErrNotFound):
			return Info{}, err
		case !errors.Is(err, ErrLocked):
			info.Problem = cmp.Or(ProblemOf(err), Problem{Damage: err.Error()})
		}
	}
	info.Size = stat.Size() + folderSize(sibling(path, outputExt))
	return info, nil
}

// recheck verifies a session whose file has changed. If the sidecar cannot be updated, every listing will
// do this again, so the slow check of the media is then skipped unless the session had a problem before.
func (s *Session) recheck(hadProblem bool) Problem {
	err := s.db.view(checkRecords)
	if err == nil && (hadProblem || !sidecarIsStale(s.db.path)) {
		err = s.db.view(checkFiles)
	}
	if err == nil {
		removeProblemFile(s.db.path)
	}
	return ProblemOf(err)
}

func folderSize(dir string) (size int64) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if stat, err := entry.Info(); err == nil {
			size += stat.Size()
		}
	}
	return size
}

// Mend rewrites the sidecar of a session that has passed Check, and reports whether the sidecar changed.
func Mend(path string) (bool, error) {
	before, _ := os.ReadFile(sibling(path, sidecarExt))
	s, err := open(path)
	if err != nil {
		return false, err
	}
	removeProblemFile(path)
	after, _ := os.ReadFile(sibling(path, sidecarExt)) // A read-only folder may have no sidecar.
	return !bytes.Equal(before, after), s.Close()
}

// sidecarIsStale reports whether the journal has been written since its sidecar.
func sidecarIsStale(path string) bool {
	journal, journalErr := os.Stat(path)
	sidecar, sidecarErr := os.Stat(sibling(path, sidecarExt))
	return journalErr != nil || sidecarErr != nil || journal.ModTime().After(sidecar.ModTime())
}

func readSidecar(path string) (Info, error) {
	var info Info
	if err := readJSONFile(sibling(path, sidecarExt), &info); err != nil {
		return Info{}, err
	}
	if info.ID != IDOf(path) {
		return Info{}, errors.New("the sidecar is another session's")
	}
	return info, nil
}

// writeSidecar replaces the sidecar unless it is current. The caller holds the session's lock.
func writeSidecar(path string, info Info) error {
	data, err := json.Marshal(info)
	if err != nil {
		return err
	}
	sidecar := sibling(path, sidecarExt)
	if old, _ := os.ReadFile(sidecar); bytes.Equal(old, data) && !sidecarIsStale(path) {
		return nil
	}
	return replaceFile(sidecar, data)
}

// markUsed records that the session was given text or files, by a script or by a person. A session without
// a title takes one from them.
func (info *Info) markUsed(scripted bool, text string, files []transcript.File) {
	if scripted && !info.Scripted {
		info.Attended = info.Used
	}
	info.Used, info.Scripted, info.Provisional = time.Now().UTC(), scripted, false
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

// Touch makes the session the one that a person has used most recently.
func (info *Info) Touch() { info.Used, info.Scripted = time.Now().UTC(), false }

// LastAttended is when a person last used the session. It is zero if only scripts have.
func (info Info) LastAttended() time.Time {
	if info.Scripted {
		return info.Attended
	}
	return info.Used
}
