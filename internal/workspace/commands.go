package workspace

import (
	"context"
	"slices"
	"strings"

	"agent/internal/project"
)

// Commands returns the slash commands, sorted by name, and what is wrong with the files that are left out.
// typed is the name that the user has sent, or "" for a menu, which must not wait for anything.
func (w *Workspace) Commands(_ context.Context, _ string) ([]project.Command, []error) {
	commands, problems := w.Project.Commands()
	// Of two commands with one name the earlier is kept, so the user's own come first.
	slices.SortStableFunc(commands, func(a, b project.Command) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(commands, func(a, b project.Command) bool { return a.Name == b.Name }), problems
}
