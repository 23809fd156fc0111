package harness

import (
	"os"
	"path/filepath"
	"sync"

	"agent/internal/hook"
	"agent/store"
)

// hookTranscript is the file that a hook's transcript_path names. It holds the main agent's window, and so nothing
// that the model is not sent.
type hookTranscript struct {
	mu      sync.Mutex
	history *history
	// written is the journal's head when the file was last written.
	written uint64
}

// write brings the file up to date, and returns its path. It ignores errors: few hooks read the file, and one that
// does will fail with a message of its own.
func (t *hookTranscript) write(session *store.Session, workspace string) (path string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	path = filepath.Join(session.OutputDir(), "transcript.jsonl")
	var err error
	if t.history == nil {
		t.history, err = loadHistory(session)
	} else {
		err = t.history.catchUp()
	}
	if err != nil || t.history.head == t.written {
		return path
	}
	t.written = t.history.head
	// A hook that is reading the file keeps the version that it opened.
	lines := hook.Transcript(session.ID(), workspace, t.history.opening(), t.history.events)
	if os.MkdirAll(filepath.Dir(path), 0o700) == nil && os.WriteFile(path+".tmp", lines, 0o600) == nil {
		_ = os.Rename(path+".tmp", path)
	}
	return path
}
