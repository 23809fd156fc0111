package checkpoint

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"agent/internal/linediff"
)

// replacement puts lines in the place of the base's lines from start up to end.
type replacement struct {
	start, end int
	lines      []string
}

// Merge makes in current the change that leads from base to changed. It fails if current has changed the same lines,
// or has added lines in the same place. Unlike git, it merges changes to neighbouring lines.
func Merge(base, changed, current []byte) (merged []byte, ok bool) {
	switch {
	case bytes.Equal(base, current), bytes.Equal(changed, current):
		return changed, true
	case bytes.Equal(base, changed):
		return current, true
	case isBinary(base), isBinary(changed), isBinary(current):
		return nil, false
	}
	lines := splitLines(base)
	replacements := slices.Concat(findReplacements(lines, changed), findReplacements(lines, current))
	slices.SortFunc(replacements, func(a, b replacement) int { return cmp.Or(a.start-b.start, a.end-b.end) })

	last := replacement{start: -1}
	for _, r := range replacements {
		samePlace := r.start == last.start && r.end == last.end
		if samePlace && slices.Equal(r.lines, last.lines) {
			continue
		}
		if samePlace || r.start < last.end {
			return nil, false
		}
		merged = appendLines(appendLines(merged, lines[last.end:r.start]), r.lines)
		last = r
	}
	return appendLines(merged, lines[last.end:]), true
}

func findReplacements(base []string, changed []byte) (replacements []replacement) {
	lines := splitLines(changed)
	for _, e := range linediff.Edits(base, lines) {
		replacements = append(replacements, replacement{e.Start, e.End, lines[e.NewStart:e.NewEnd]})
	}
	return replacements
}

// appendLines adds lines to text. If the text's last line has no line end, it gets the one that the next line has.
func appendLines(text []byte, lines []string) []byte {
	for _, line := range lines {
		if len(text) > 0 && text[len(text)-1] != '\n' {
			if strings.HasSuffix(line, "\r\n") {
				text = append(text, '\r')
			}
			text = append(text, '\n')
		}
		text = append(text, line...)
	}
	return text
}
