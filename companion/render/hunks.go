package render

import (
	"strings"

	"agent/internal/view"
)

// Hunks returns one file's unified diff as an edit's card shows it, or "" for an empty diff.
func Hunks(diff string) string {
	if diff == "" {
		return ""
	}
	var out strings.Builder
	markup{&out}.diff(view.Hunks(diff))
	return out.String()
}
