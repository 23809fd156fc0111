package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"agent/store"
)

func newSessionsSalvage(g *globals) *cobra.Command {
	c := g.command("salvage ID", "Copy what can be read of a damaged session into a new one, and print its ID", g.salvage)
	c.Long = `Copy all that can be read of a damaged session into a new one, which can be
continued. Its ID goes to stdout, and what was lost to stderr. The original is
never changed. In the place of ID you can give the path of a damaged backup.`
	return c
}

func (g *globals) salvage(ctx context.Context, a *app, args []string) error {
	salvaged, err := a.host.Salvage(args[0])
	stat, statErr := os.Stat(args[0])
	isBackup := errors.Is(err, store.ErrNotFound) && statErr == nil && stat.Mode().IsRegular()
	if isBackup {
		salvaged, err = a.Store.Salvage(args[0])
	}
	if err != nil {
		return err
	}
	g.note("Copied %d of %d records into a new session.", salvaged.Read, salvaged.Total)
	for _, lost := range salvaged.Lost {
		g.note("Lost: %s.", lost)
	}
	if len(salvaged.Lost) == 0 {
		g.note("Nothing was lost.")
	}
	g.note("To continue: agent --session %s", salvaged.ID)
	if !isBackup {
		g.note("The original stays as it is, until you run `agent sessions purge %s --yes`.", args[0])
	}
	_, err = fmt.Fprintln(g.stdout, salvaged.ID)
	// As after an import, it stops accepting edits: the record that ended that mode may be lost.
	return errors.Join(err, g.reviewImport(ctx, a, salvaged.ID))
}
