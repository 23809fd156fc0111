package tool

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"agent/internal/media"
)

const (
	// The end gets more room than the start, since that is where failures are.
	headBytes = maxBody / 3
	tailBytes = maxBody - headBytes
	// maxSavedBytes keeps a command that prints for ever from filling the disk.
	maxSavedBytes = 64 << 20
)

var (
	errSavedEnough = errors.New("the command has used up its room on disk")
	errQuota       = errors.New("other running commands have used up the session's room on disk")
)

// output collects any amount of a command's output in bounded memory. It keeps the start and the end. Once the
// output is too long for a result, it also saves it to a file in dir.
type output struct {
	dir  string
	keys []string
	// finished, if not nil, is called by finish.
	finished func()
	// spent is how much of maxSavedBytes went to earlier output of the same command.
	spent      int64
	head, tail []byte
	total      int64

	file  *os.File
	saved int64
	// reserved is how far the file may grow before it asks for more room.
	reserved int64
	// last is the end of what has been saved, which may hold the start of a key.
	last    []byte
	saveErr error
}

// Write never fails, since a command should keep running even if its output cannot be saved.
func (o *output) Write(p []byte) (int, error) {
	o.total += int64(len(p))
	if o.total > maxBody {
		o.save(p)
	}
	n := min(len(p), headBytes-len(o.head))
	o.head = append(o.head, p[:n]...)
	o.tail = append(o.tail, p[n:]...)
	if len(o.tail) > 4*tailBytes {
		o.tail = append(o.tail[:0], o.tail[len(o.tail)-tailBytes:]...)
	}
	return len(p), nil
}

func (o *output) save(p []byte) {
	if o.spent >= maxSavedBytes {
		o.saveErr = errSavedEnough
	}
	if o.file == nil && o.saveErr == nil {
		o.saveErr = os.MkdirAll(o.dir, 0o700)
		if o.saveErr == nil {
			o.file, o.saveErr = os.CreateTemp(o.dir, "output-*.txt")
		}
		o.save(o.head)
		o.save(o.tail)
	}
	if room := maxSavedBytes - o.spent - o.saved; room > 0 && o.saveErr == nil {
		p = p[:min(int64(len(p)), room)]
		if size := o.saved + int64(len(p)); size > o.reserved {
			o.reserved = size + reserveStep
			if !savedOutput.reserve(o.file.Name(), o.reserved) {
				o.saveErr = errQuota
				return
			}
		}
		o.saveErr = o.writeConcealed(p)
		o.saved += int64(len(p))
	}
}

// writeConcealed appends p to the file with each key replaced by stars, even a key that is split across two
// writes.
func (o *output) writeConcealed(p []byte) error {
	at := o.saved - int64(len(o.last))
	if len(o.keys) > 0 {
		p = append(o.last, p...)
		for _, key := range o.keys {
			p = bytes.ReplaceAll(p, []byte(key), bytes.Repeat([]byte("*"), len(key)))
		}
		o.last = bytes.Clone(p[max(len(p)-len(o.keys[0]), 0):])
	}
	_, err := o.file.WriteAt(p, at)
	return err
}

// newOutput returns a collector for the output of a command, a job or an MCP tool. Any of these may have created
// ShowDir, so finishing the output also has git ignore that folder.
func (env Env) newOutput() *output {
	return &output{dir: env.OutputDir, keys: env.Keys, finished: env.ignoreShowDir}
}

// finish closes the file and returns the text for the model.
func (o *output) finish() string {
	if o.file != nil {
		o.saveErr = cmp.Or(o.saveErr, o.file.Close())
		savedOutput.release(o.file.Name())
	}
	if o.finished != nil {
		o.finished()
	}
	if o.total <= maxBody {
		return onlyText(append(o.head, o.tail...))
	}
	// Cut between lines if one ends nearby, and otherwise between characters.
	const nearby = 1 << 10
	head, tail := o.head, o.tail[len(o.tail)-tailBytes:]
	if i := bytes.LastIndexByte(head, '\n'); i >= len(head)-nearby {
		head = head[:i]
	} else {
		head = head[:runeStart(head, len(head)-1)]
	}
	if i := bytes.IndexByte(tail[:nearby], '\n'); i >= 0 {
		tail = tail[i+1:]
	} else {
		tail = tail[runeStart(tail, utf8.UTFMax):]
	}
	cut := media.Size(o.total - int64(len(head)+len(tail)))
	return onlyText(fmt.Appendf(nil, "%s\n[%s of output is cut here. %s]\n%s", head, cut, o.whereSaved(), tail))
}

// Bound fits text into a result. A text that is too long is cut and saved, like a command's output.
func (env Env) Bound(text string) string {
	out := env.newOutput()
	_, _ = out.Write([]byte(text))
	return out.finish()
}

func (o *output) whereSaved() string {
	switch {
	case o.saveErr != nil && (o.saved == 0 || !errors.Is(o.saveErr, errQuota)):
		return fmt.Sprintf("It could not be saved: %v", o.saveErr)
	case o.saved < o.total:
		return fmt.Sprintf("The first %s is in %s", media.Size(o.saved), o.file.Name())
	}
	return "All of it is in " + o.file.Name()
}

// onlyText replaces each NUL and each invalid byte with "?". One byte replaces one, so a bounded size stays
// bounded.
func onlyText(data []byte) string {
	var binary bool
	for i := 0; i < len(data); {
		r, size := utf8.DecodeRune(data[i:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			data[i], binary = '?', true
		}
		i += size
	}
	if binary {
		return addNote(string(data), "Bytes that are not text are shown as ?.")
	}
	return string(data)
}

// addNote ends text with a line that has the note in brackets. An empty note adds nothing.
func addNote(text, note string) string {
	if note == "" {
		return text
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text + "[" + note + "]"
}

const (
	// maxSessionOutput bounds the saved output of all of a session's commands together.
	maxSessionOutput = 100 << 20
	// reserveStep is how much space a file reserves at a time, so that reservations are rare.
	reserveStep = 2 << 20
)

// savedOutput can be shared by the whole process, since no other process writes to the output folder of a session
// that this one runs.
var savedOutput outputQuota

// outputQuota keeps each folder of saved output within maxSessionOutput.
type outputQuota struct {
	mu sync.Mutex
	// reserved maps the path of each open file to the size that it may grow to.
	reserved map[string]int64
}

// reserve makes room for the file at path to grow to size, by deleting the oldest
// finished files beside it. If that would not be enough, it deletes none and returns false.
func (r *outputQuota) reserve(path string, size int64) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	dir := filepath.Dir(path)
	entries, _ := os.ReadDir(dir)
	var finished []fs.FileInfo
	open, closed := size, int64(0)
	for _, entry := range entries {
		other := filepath.Join(dir, entry.Name())
		if reserved, isOpen := r.reserved[other]; isOpen && other != path {
			open += reserved
		} else if stat, err := entry.Info(); err == nil && other != path {
			finished, closed = append(finished, stat), closed+stat.Size()
		}
	}
	if open > maxSessionOutput {
		return false
	}
	slices.SortFunc(finished, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, file := range finished {
		// An empty file frees nothing, and may be one that is about to make its first reservation.
		if open+closed > maxSessionOutput && file.Size() > 0 && os.Remove(filepath.Join(dir, file.Name())) == nil {
			closed -= file.Size()
		}
	}
	if r.reserved == nil {
		r.reserved = map[string]int64{}
	}
	r.reserved[path] = size
	return true
}

// release says that the file at path is finished.
func (r *outputQuota) release(path string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.reserved, path)
}
