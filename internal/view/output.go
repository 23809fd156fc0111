package view

import (
	"regexp"
	"strings"
	"sync"
)

// Hunks returns a unified diff without the two lines that name its file.
func Hunks(diff string) string {
	if lines := strings.SplitN(diff, "\n", 3); len(lines) == 3 &&
		strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ") {
		return lines[2]
	}
	return diff
}

// Changes counts the lines that hunks add and remove. The first line is a hunk's header.
func Changes(hunks string) (added, removed int) {
	return strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-")
}

// terminalCodes matches the sequences that set a colour, move the cursor or erase.
var terminalCodes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(?:\[[0-9;:?]*[ABCDEFGHJKhlm]|\(B)`)
})

// withoutTerminalCodes removes terminalCodes, and of each line all that a carriage return has overwritten.
func withoutTerminalCodes(output string) string {
	if !strings.ContainsAny(output, "\r\x1b") {
		return strings.TrimRight(output, "\n")
	}
	output = strings.NewReplacer("\x1b[G", "\r", "\x1b[0G", "\r", "\x1b[1G", "\r").Replace(output)
	lines := strings.Split(terminalCodes().ReplaceAllString(output, ""), "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}

// withoutLines removes the lines of text for whose number, counted from 0, drop returns true.
func withoutLines(text string, drop func(line int) bool) string {
	var kept []string
	for i, line := range strings.Split(text, "\n") {
		if !drop(i) {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "\n")
}
