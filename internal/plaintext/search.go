package plaintext

import (
	"bufio"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"

	"agent/internal/session"
	"agent/internal/transcript"
)

// Matches prints a line for each session that a search has found, and its snippet below.
func Matches(w io.Writer, matches []session.Match, withWorkspace bool) error {
	out := bufio.NewWriter(w)
	for _, m := range matches {
		fmt.Fprintf(out, "%s  %s  %s\n", m.ID, humanize.Time(m.Used), Label(m.Info))
		if withWorkspace {
			fmt.Fprintf(out, "  in %s\n", transcript.Line(m.Workspace))
		}
		fmt.Fprintf(out, "  │ %s\n", transcript.Line(m.Snippet))
	}
	return out.Flush()
}

// SessionsByWorkspace prints a table for each workspace, in the order of their first sessions.
func SessionsByWorkspace(out io.Writer, infos []session.Info) error {
	var workspaces []string
	groups := map[string][]session.Info{}
	for _, info := range infos {
		if groups[info.Workspace] == nil {
			workspaces = append(workspaces, info.Workspace)
		}
		groups[info.Workspace] = append(groups[info.Workspace], info)
	}
	for i, workspace := range workspaces {
		if i > 0 {
			fmt.Fprintln(out)
		}
		fmt.Fprintln(out, transcript.Line(workspace))
		if err := Sessions(out, groups[workspace]); err != nil {
			return err
		}
	}
	return nil
}
