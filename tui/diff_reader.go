package tui

import (
	"strconv"
	"strings"

	"github.com/gdamore/tcell/v2"

	"agent/tui/styled"
)

type diffKind int

const (
	remarkLine diffKind = iota // anything that is not understood, shown as it is
	unseenLine
	fileLine
	gapLine // between two hunks
	codeLine
)

// diffLine is a line of a unified diff.
type diffLine struct {
	kind diffKind
	// text is a file's name, or a line of code with its sign.
	text string
	// number is the line's in the new file or, if it was removed, in the old.
	number int
	first  bool // nothing is shown before this file
}

func (l diffLine) style() tcell.Style {
	switch l.text[0] {
	case '+':
		return styled.Green
	case '-':
		return styled.Red
	default:
		return styled.Plain
	}
}

// diffReader counts the lines of each hunk, since only that tells a removed
// "-- comment" from the name of the next file. A copy goes on from the same place.
type diffReader struct {
	before, after stretch
	oldName       string
	begun, inFile bool
}

// stretch is what is left of one side of a hunk.
type stretch struct{ number, left int }

func (s *stretch) take() int {
	s.number, s.left = s.number+1, s.left-1
	return s.number - 1
}

func stretchOf(field string) stretch {
	start, length, hasLength := strings.Cut(field[1:], ",")
	s := stretch{left: 1}
	if s.number, _ = strconv.Atoi(start); hasLength {
		s.left, _ = strconv.Atoi(length)
	}
	return s
}

func (r *diffReader) next(text string) diffLine {
	line := diffLine{kind: codeLine, text: text}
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
		return diffLine{kind: unseenLine}
	case strings.HasPrefix(text, "+++ "):
		line = diffLine{kind: fileLine, text: fileTitle(r.oldName, strings.TrimSuffix(text[4:], "\n")) + "\n", first: !r.begun}
		r.inFile = false
	case strings.HasPrefix(text, "@@ -") && len(strings.Fields(text)) > 2:
		fields := strings.Fields(text)
		if line = (diffLine{kind: unseenLine}); r.inFile {
			line.kind = gapLine
		}
		r.before, r.after, r.inFile = stretchOf(fields[1]), stretchOf(fields[2]), true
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
