package config

import (
	"slices"
	"strings"
	"unicode"
)

const backslashAdvice = `put a Windows path in single quotes, as in 'C:\tools\node.exe'`

// checkCommand checks a program and its arguments. In double quotes, TOML reads
// the \t of "C:\tools" as a tab.
func checkCommand(words []string) (problem string) {
	mangled := func(word string) bool { return matches(`^([A-Za-z]:|\.\.?)[[:cntrl:]]`, word) }
	switch {
	case len(words) == 0 || words[0] == "":
		return "must start with a program"
	case strings.ContainsFunc(words[0], unicode.IsControl) || slices.ContainsFunc(words, mangled):
		return "has a path whose backslash was read as an escape: " + backslashAdvice
	}
	return ""
}
