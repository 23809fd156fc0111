package tui

import (
	"strings"
)

// getenv is the value of a variable in environ, or "".
func getenv(environ []string, name string) (value string) {
	for _, entry := range environ {
		if rest, is := strings.CutPrefix(entry, name+"="); is {
			value = strings.TrimSpace(rest)
		}
	}
	return value
}
