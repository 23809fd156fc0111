package terminal

import "strings"

// Getenv returns the value of a variable in environ, or "".
func Getenv(environ []string, name string) (value string) {
	for _, entry := range environ {
		if rest, is := strings.CutPrefix(entry, name+"="); is {
			value = strings.TrimSpace(rest)
		}
	}
	return value
}
