package acp

import (
	"fmt"
	"strings"
)

// fileChange is a unified diff in the protocol's form, which has the text before and after.
type fileChange struct {
	path    string
	created bool
	hunks   []hunk
}

type hunk struct {
	// line is where the hunk starts in the new file.
	line          int64
	before, after string
}

// parseDiff reads the diff of one file, as a tool records it.
func parseDiff(unified string) fileChange {
	from, rest, _ := strings.Cut(unified, "\n")
	to, rest, _ := strings.Cut(rest, "\n")
	change := fileChange{path: strings.TrimPrefix(to, "+++ "), created: from == "--- /dev/null"}
	for _, text := range strings.Split("\n"+rest, "\n@@ ")[1:] {
		header, body, _ := strings.Cut(text, "\n")
		var h hunk
		_, start, _ := strings.Cut(header, "+")
		_, _ = fmt.Sscanf(start, "%d", &h.line) // Without a number, the location is the top of the file.
		h.before, h.after = side(body, '+'), side(body, '-')
		change.hunks = append(change.hunks, h)
	}
	return change
}

// side returns the text of a hunk without the lines that have the other side's sign.
func side(body string, otherSign byte) string {
	var text []byte
	kept := false
	for line := range strings.SplitSeq(body, "\n") {
		switch {
		case line == "":
		case strings.HasPrefix(line, `\ No newline`):
			if kept {
				text = text[:len(text)-1]
			}
			kept = false
		case line[0] == '\\': // It says that a part of a long diff is left out.
			text = fmt.Appendf(text, "[%s]\n", strings.TrimSpace(line[1:]))
		default:
			kept = line[0] != otherSign
			if kept {
				text = append(append(text, line[1:]...), '\n')
			}
		}
	}
	return string(text)
}
