package diff

import (
	"strconv"
	"strings"

	"github.com/gdamore/tcell/v2"

	"agent/tui/styled"
)

type lineKind int

const (
	remarkLine lineKind = iota // anything that is not understood, shown as it is
	hiddenLine                 // a header that is not shown
	fileLine                   // the name of a file
	gapLine                    // the header of a hunk that follows another
	codeLine
)

// parsedLine is a line of a unified diff.
type parsedLine struct {
	kind lineKind
	// text is a file's name, or a line of code with its sign.
	text string
	// number is the line's number in the new file or, if it was removed, in the old file.
	number int
	first  bool // this is a file's name, and nothing is shown before it
}

func (l parsedLine) style() tcell.Style {
	switch l.text[0] {
	case '+':
		return styled.Green
	case '-':
		return styled.Red
	default:
		return styled.Plain
	}
}

// reader parses a diff line by line. It counts the lines of each hunk, since
// nothing else tells a removed "-- comment" from the header of the next file.
// A copy of a reader continues from the same line.
type reader struct {
	before, after lineRange
	oldName       string
	begun, inFile bool
}

// lineRange is the lines still to come on one side of a hunk: the number of the next, and how many are left.
type lineRange struct{ number, left int }

func (s *lineRange) take() int {
	s.number, s.left = s.number+1, s.left-1
	return s.number - 1
}

func parseRange(field string) lineRange {
	start, length, hasLength := strings.Cut(field[1:], ",")
	s := lineRange{left: 1}
	s.number, _ = strconv.Atoi(start)
	if hasLength {
		s.left, _ = strconv.Atoi(length)
	}
	return s
}

func (r *reader) next(text string) parsedLine {
	line := parsedLine{kind: codeLine, text: text}
	switch sign := text[0]; {
	case sign == '-' && r.before.left > 0:
		line.number = r.before.take()
	case sign == '+' && r.after.left > 0:
		line.number = r.after.take()
	case sign == ' ' && r.after.left > 0:
		r.before.take()
		line.number = r.after.take()
	case strings.HasPrefix(text, "--- "):
		r.oldName = strings.TrimSuffix(text[4:], "\n")
		return parsedLine{kind: hiddenLine}
	case strings.HasPrefix(text, "+++ "):
		line = parsedLine{kind: fileLine, text: fileTitle(r.oldName, strings.TrimSuffix(text[4:], "\n")) + "\n", first: !r.begun}
		r.inFile = false
	case strings.HasPrefix(text, "@@ -") && len(strings.Fields(text)) > 2:
		fields := strings.Fields(text)
		line = parsedLine{kind: hiddenLine}
		if r.inFile {
			line.kind = gapLine
		}
		r.before, r.after, r.inFile = parseRange(fields[1]), parseRange(fields[2]), true
	default:
		line.kind = remarkLine
	}
	r.begun = true
	return line
}

func fileTitle(before, after string) string {
	switch {
	case before == "/dev/null":
		return after + " (new)"
	case after == "/dev/null":
		return before + " (deleted)"
	default:
		return after
	}
}
