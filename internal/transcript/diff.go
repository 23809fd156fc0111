package transcript

import "strings"

// Hunks is a unified diff without the two lines that name its file.
func Hunks(diff string) string {
	if lines := strings.SplitN(diff, "\n", 3); len(lines) == 3 &&
		strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ") {
		return lines[2]
	}
	return diff
}
