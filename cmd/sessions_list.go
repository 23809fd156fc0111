package cmd

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"agent/internal/media"
	"agent/internal/transcript"
	"agent/store"
)

// verifiedByList is how many of the latest sessions a list reads against their
// checksums. Doing so for all would make it as slow as `agent doctor`.
const verifiedByList = 10

func newSessionsList(g *globals) *cobra.Command {
	var trash, asJSON bool
	c := g.command("list", "List the workspace's sessions, the most recently used first", func(_ context.Context, a *app, _ []string) error {
		listed, err := a.host.Listings(trash)
		if err != nil {
			return err
		}
		for i, s := range listed[:min(len(listed), verifiedByList)] {
			if s.Owner == "" && s.Problem == (store.Problem{}) {
				listed[i].Problem = a.Store.Verify(s.ID)
			}
		}
		switch {
		case asJSON:
			err = json.NewEncoder(g.stdout).Encode(listed)
		case len(listed) > 0:
			err = writeListings(g.stdout, listed)
		case trash:
			g.note("The trash is empty.")
		default:
			g.note("There are no sessions in this workspace.")
		}
		if err != nil || trash {
			return err
		}
		offers := g.stdout
		if asJSON {
			offers = g.stderr
		}
		err = a.writeRepositorySessions(offers)
		for _, hint := range a.adoptionHints(len(listed) == 0) {
			g.note("%s", hint)
		}
		return err
	})
	c.Flags().BoolVar(&trash, "trash", false, "list the trash instead")
	c.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return c
}

// writeRepositorySessions lists the sessions of the repository's other folders.
func (a *app) writeRepositorySessions(out io.Writer) error {
	for _, other := range a.host.RepositoryWorkspaces() {
		var listed []store.Listing
		for _, info := range other.Sessions {
			if !info.Trashed {
				listed = append(listed, info.Listing())
			}
		}
		if len(listed) == 0 {
			continue
		}
		fmt.Fprintf(out, "\nElsewhere in this repository (agent -C %s --session ID):\n", transcript.Line(shellWord(other.Path)))
		if err := writeListings(out, listed); err != nil {
			return err
		}
	}
	return nil
}

func writeListings(out io.Writer, listed []store.Listing) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tUSED\tSIZE\tTITLE")
	for _, s := range listed {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", s.ID, humanize.Time(s.Used), media.Size(s.Size), transcript.Line(label(s)))
	}
	return table.Flush()
}

func label(s store.Listing) string {
	title := cmp.Or(s.Title, "(untitled)")
	if s.Connector != "" {
		title = fmt.Sprintf("[%s %s] %s", s.Connector, s.Conversation, title)
	}
	switch {
	case s.Problem != store.Problem{}:
		return title + ": " + cmp.Or(s.Damage, s.Newer)
	case s.Owner != "":
		return title + " (open)"
	}
	return title
}
