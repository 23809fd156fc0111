package store

import (
	"bytes"
	"encoding/json"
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

// NewerError reports a sound file that only a later release can read.
type NewerError struct {
	Path  string
	Cause string
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("%s was written by a newer version (%s): upgrade agent", e.Path, e.Cause)
}

// damage and newer are the causes of those errors, as found inside a transaction.
type (
	damage string
	newer  string
)

func (d damage) Error() string { return string(d) }
func (n newer) Error() string  { return string(n) }

// inFile turns a damage or a newer into the error that names the file.
func inFile(path string, err error) error {
	if cause, ok := errors.AsType[newer](err); ok {
		return &NewerError{path, string(cause)}
	}
	if cause, ok := errors.AsType[damage](err); ok {
		return &DamagedError{path, string(cause)}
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

// finding is a Problem kept beside its session, since listings do not read the session itself.
type finding struct {
	Problem
	// Modified is the time of the session's file. Once that changes, the file is checked again.
	Modified time.Time `json:"modified"`
}

// NoteProblem has listings show err, if that is a Problem of the session at path.
func NoteProblem(path string, err error) {
	problem := ProblemOf(err)
	if problem == (Problem{}) || !isJournal(path) {
		return
	}
	stat, err := os.Stat(path)
	if err != nil {
		return
	}
	data, _ := json.Marshal(finding{problem, stat.ModTime()})
	if old, _ := os.ReadFile(sibling(path, problemExt)); !bytes.Equal(old, data) {
		_ = replaceFile(sibling(path, problemExt), data) // whoever reads the session next finds it again
	}
}

func readFinding(path string) (noted finding, found bool) {
	data, err := os.ReadFile(sibling(path, problemExt))
	found = err == nil && json.Unmarshal(data, &noted) == nil
	return noted, found
}

func forgetProblem(path string) { _ = os.Remove(sibling(path, problemExt)) }

// isJournal tells a session's file from a copy of one, and from the guest file.
func isJournal(path string) bool {
	return filepath.Ext(path) == journalExt && validID.MatchString(IDOf(path))
}
