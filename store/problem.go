package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// DamagedError reports a file that does not hold what was written to it.
type DamagedError struct {
	Path  string
	Cause string
}

func (e *DamagedError) Error() string {
	message := fmt.Sprintf("%s is damaged (%s); it has been left as it is", e.Path, e.Cause)
	if isJournal(e.Path) {
		message += fmt.Sprintf(": `agent sessions salvage %s` copies what can be read into a new session", IDOf(e.Path))
	}
	return message
}

// NewerError reports an undamaged file that only a later release can read.
type NewerError struct {
	Path  string
	Cause string
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("%s was written by a newer version (%s): upgrade agent", e.Path, e.Cause)
}

// damage returns a DamagedError from code that does not know the file's path. withPath completes it.
func damage(format string, args ...any) error {
	return &DamagedError{Cause: fmt.Sprintf(format, args...)}
}

// withPath returns the DamagedError or NewerError in err with its Path set. It returns other errors unchanged.
func withPath(path string, err error) error {
	if found, ok := errors.AsType[*NewerError](err); ok {
		return &NewerError{path, found.Cause}
	}
	if found, ok := errors.AsType[*DamagedError](err); ok {
		return &DamagedError{path, found.Cause}
	}
	return err
}

// Problem says why a session cannot be read whole. At most one field is set, to an error's text.
type Problem struct {
	Damage string `json:"damage,omitempty"`
	Newer  string `json:"newer,omitempty"`
}

// ProblemOf is zero unless err is a DamagedError or a NewerError.
func ProblemOf(err error) Problem {
	if found, ok := errors.AsType[*NewerError](err); ok {
		return Problem{Newer: found.Error()}
	}
	if found, ok := errors.AsType[*DamagedError](err); ok {
		return Problem{Damage: found.Error()}
	}
	return Problem{}
}

// problemFile is a Problem saved beside its session, where listings find it without opening the session.
type problemFile struct {
	Problem
	// Modified is the modification time of the session's file. When that changes, the file is checked again.
	Modified time.Time `json:"modified"`
}

// NoteProblem saves a session's DamagedError or NewerError for listings to show. It ignores other errors.
func NoteProblem(path string, err error) {
	problem := ProblemOf(err)
	if problem == (Problem{}) || !isJournal(path) {
		return
	}
	stat, err := os.Stat(path)
	if err != nil {
		return
	}
	if noted, _ := readProblemFile(path); noted.Problem != problem || !noted.Modified.Equal(stat.ModTime()) {
		_ = writeJSONFile(sibling(path, problemExt), problemFile{problem, stat.ModTime()}) // If this fails, the next reader finds the problem again.
	}
}

func readProblemFile(path string) (noted problemFile, found bool) {
	err := readJSONFile(sibling(path, problemExt), &noted)
	return noted, err == nil
}

func removeProblemFile(path string) { _ = os.Remove(sibling(path, problemExt)) }

// isJournal reports whether path is a session's file, and not a temporary copy or the guest file.
func isJournal(path string) bool {
	return filepath.Ext(path) == journalExt && validID(IDOf(path))
}
