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
		// What is left of a line could be a part of a secret, which would not be recognised.
		if i := bytes.IndexAny(t.data, " \n"); i >= 0 {
			t.data = t.data[i+1:]
		}
	}
	return len(p), nil
}

// gist returns the last lines, less the indented ones of a stack trace.
func (t *tail) gist() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := strings.FieldsFunc(strings.TrimSpace(string(t.data)), func(r rune) bool { return r == '\n' || r == '\r' })
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.ContainsAny(line[:1], " \t}") })
	return strings.Join(lines[max(0, len(lines)-3):], " | ")
}
