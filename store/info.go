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
	// Scripted says that a script used it last. Attended is then when a person last did, if one ever has.
	Scripted bool      `json:"scripted,omitempty"`
	Attended time.Time `json:"attended,omitzero"`
	// Connector and Conversation are set when the session belongs to someone outside.
	Connector    string `json:"connector,omitempty"`
	Conversation string `json:"conversation,omitempty"`
	// Provisional marks a session that is deleted on closing if it still has
	// no record and no draft.
	Provisional bool `json:"provisional,omitempty"`
	// Owner is the last process to claim the session. It may have died since.
	Owner *Owner `json:"owner,omitempty"`

	// Size is that of the session's file and of its commands' saved output.
	Size int64 `json:"size,omitempty"`
	// Problem is set where one is known.
	Problem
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
	noted, hasProblem := readFinding(path)
	info.Problem = noted.Problem
	// An owner that died leaves an old sidecar too, so only a change with no owner is suspect.
	suspect := info.Owner == nil && (err != nil || outdated(path)) || hasProblem && !noted.Modified.Equal(stat.ModTime())
	if suspect || info.Owner != nil {
		switch s, err := open(path); {
		case err == nil:
			info = s.Info()
			if info.Problem = noted.Problem; suspect {
				info.Problem = s.review(hasProblem)
			}
			_ = s.Close() // nothing was written that could be lost
		case errors.Is(err, ErrNotFound):
			return Info{}, err
		case !errors.Is(err, ErrLocked):
			info.Problem = cmp.Or(ProblemOf(err), Problem{Damage: err.Error()})
		}
	}
	info.Size = stat.Size() + folderSize(sibling(path, outputExt))
	return info, nil
}

// review checks a session whose file has changed. Where the sidecar cannot be written, every
// listing comes here, so it leaves out the media unless a problem has been noted before.
func (s *Session) review(hadProblem bool) Problem {
	err := s.db.view(checkRecords)
	if err == nil && (hadProblem || !outdated(s.db.path)) {
		err = s.db.view(checkFiles)
	}
	if err == nil {
		forgetProblem(s.db.path)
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

// Mend is for a session that has passed Check. It rewrites the sidecar from the
// journal, and reports whether that changed it.
func Mend(path string) (bool, error) {
	before, _ := os.ReadFile(sibling(path, sidecarExt))
	s, err := open(path)
	if err != nil {
		return false, err
	}
	forgetProblem(path)
	after, _ := os.ReadFile(sibling(path, sidecarExt)) // a folder that cannot be written may have none
	return !bytes.Equal(before, after), s.Close()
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

// use notes that the session was given something, which may name it.
func (info *Info) use(scripted bool, text string, files []transcript.File) {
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

// Listing is what scripts and the page are told of a session.
type Listing struct {
	ID      string    `json:"id"`
	Title   string    `json:"title"`
	Created time.Time `json:"created,omitzero"`
	Used    time.Time `json:"used"`
	Size    int64     `json:"size"`
	Trashed bool      `json:"trashed"`
	// Owner is the Kind of the process that has the session, if one has.
	Owner string `json:"owner,omitempty"`
	Problem
	Connector    string `json:"connector,omitempty"`
	Conversation string `json:"conversation,omitempty"`
}

// Listing leaves out what only agent's own processes need.
func (info Info) Listing() Listing {
	listing := Listing{info.ID, info.Title, info.Created, info.Used, info.Size, info.Trashed, "", info.Problem, info.Connector, info.Conversation}
	if info.Owner != nil {
		listing.Owner = info.Owner.Kind
	}
	return listing
}
