package stdio

import (
	"bytes"
	"slices"
	"strings"
	"sync"
)

// tail keeps the end of any amount of output.
type tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const keep = 8 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p[max(0, len(p)-2*keep):]...)
	if len(t.data) >= 2*keep {
		t.data = append(t.data[:0], t.data[len(t.data)-keep:]...)
		// Drop the cut word: it could be the end of a secret, which would no longer be redacted.
		if i := bytes.IndexAny(t.data, " \n"); i >= 0 {
			t.data = t.data[i+1:]
		}
	}
	return len(p), nil
}

// lastLines returns the last three lines as one, leaving out the indented lines of a stack trace.
func (t *tail) lastLines() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := strings.FieldsFunc(strings.TrimSpace(string(t.data)), func(r rune) bool { return r == '\n' || r == '\r' })
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.ContainsAny(line[:1], " \t}") })
	return strings.Join(lines[max(0, len(lines)-3):], " | ")
}
