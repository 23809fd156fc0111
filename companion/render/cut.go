package render

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"agent/internal/media"
)

// How much is kept at each end of a long text.
const (
	keptLines = 500
	keptBytes = 32 << 10
)

// excerpt is either a whole text in head, or its two ends with a note on what was cut between them.
type excerpt struct{ head, note, tail string }

// cut shortens a long text. It keeps the end as well as the start, since a command prints its outcome last.
func cut(text string) excerpt {
	from, to := headEnd(text), tailStart(text)
	if to-from < 1<<10 {
		return excerpt{head: text}
	}
	amount := media.Size(int64(to - from))
	if lines := strings.Count(text[from:to], "\n"); lines > 1 {
		amount = fmt.Sprintf("%d lines (%s)", lines, amount)
	}
	return excerpt{strings.TrimSuffix(text[:from], "\n"), "… " + amount + " cut here …", text[to:]}
}

func (x excerpt) String() string {
	if x.note == "" {
		return x.head
	}
	return x.head + "\n" + x.note + "\n" + x.tail
}

func headEnd(text string) int {
	window, end := clip(text, keptBytes), 0
	for range keptLines {
		next := strings.IndexByte(window[end:], '\n')
		if next < 0 {
			if end < len(window)/2 {
				return len(window)
			}
			break
		}
		end += next + 1
	}
	return end
}

func tailStart(text string) int {
	earliest, start := len(clip(text, max(len(text)-keptBytes, 0))), len(text)
	for range keptLines {
		previous := strings.LastIndexByte(text[earliest:start], '\n')
		if previous < 0 {
			if start > (earliest+len(text))/2 || start == len(text) {
				return earliest
			}
			break
		}
		start = earliest + previous
	}
	return start + 1
}

// clip returns at most n bytes of text, and never part of a character.
func clip(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n]
}
