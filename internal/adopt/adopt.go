// Package adopt finds the sessions that a renamed, moved or deleted workspace has left
// behind, and words the hints that lead the user to `agent sessions adopt`.
package adopt

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize/english"

	"agent/internal/console"
	"agent/internal/host"
	"agent/internal/transcript"
	"agent/internal/workspace"
)

// Find returns the IDs of the sessions of the workspace at an absolute path, which need
// not exist any more. The path is tried as given, then with its links resolved.
func Find(h *host.Host, path string) (ids []string) {
	resolved, _ := workspace.Resolve(path)
	parent, _ := workspace.Resolve(filepath.Dir(path))
	for _, spelling := range []string{path, filepath.Join(parent, filepath.Base(path)), resolved} {
		for _, info := range h.SessionsOf(spelling) {
			ids = append(ids, info.ID)
		}
		if len(ids) > 0 {
			break
		}
	}
	return ids
}

// Hints offers the sessions of workspaces that are gone to the workspace in dir. Unless that
// workspace is empty, it names only those that could have become dir by one rename or one move.
func Hints(h *host.Host, dir string, empty bool) []string {
	const most = 3
	var likely, others []string
	for _, gone := range h.GoneWorkspaces() {
		hint := transcript.Line(fmt.Sprintf("%s. If this folder took its place, run %s", Describe(gone), Command(gone)))
		if filepath.Dir(gone.Path) == filepath.Dir(dir) || filepath.Base(gone.Path) == filepath.Base(dir) {
			likely = append(likely, hint)
		} else if empty {
			others = append(others, hint)
		}
	}
	likely = append(likely, others...)
	if len(likely) > most {
		return append(likely[:most], "`agent doctor` names the other workspaces that are gone")
	}
	return likely
}

// Describe says that a workspace is gone, and what it held.
func Describe(gone host.OtherWorkspace) string {
	return fmt.Sprintf("The workspace %s is gone, and has %s (latest: “%s”)",
		gone.Path, english.Plural(len(gone.Sessions), "session", ""), strings.TrimSpace(gone.Sessions[0].Title))
}

// Command is the command that adopts a workspace's sessions, in backquotes.
func Command(gone host.OtherWorkspace) string {
	return "`agent sessions adopt " + console.Quote(gone.Path) + "`"
}
