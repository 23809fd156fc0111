package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"agent/internal/backup"
	"agent/internal/transcript"
	"agent/store"
)

func newSessionsBackup(o *sessionsOptions) *cobra.Command {
	c := o.command("backup ID FILE", "Copy a session, with its media, into one file", func(ctx context.Context, a *app, args []string) error {
		return backup.Write(ctx, a.Store, a.host, args[0], o.path(args[1]), o.force)
	})
	c.Flags().BoolVar(&o.force, "force", false, "replace FILE if it exists")
	return c
}

func (o *sessionsOptions) importBackup(ctx context.Context, a *app, args []string) error {
	id, err := backup.Import(ctx, a.Store, o.path(args[0]))
	if err != nil {
		return fmt.Errorf("nothing was imported: %w", cmp.Or(ctx.Err(), err))
	}
	return o.announceCopy(ctx, a, id)
}

func newSessionsSalvage(o *sessionsOptions) *cobra.Command {
	c := o.command("salvage ID", "Copy what can be read of a damaged session into a new one, and print its ID", o.salvage)
	c.Long = `Copy all that can be read of a damaged session into a new one, which can be
continued. Its ID goes to stdout, and what was lost to stderr. The original is
never changed. In the place of ID you can give the path of a damaged backup.`
	return c
}

func (o *sessionsOptions) salvage(ctx context.Context, a *app, args []string) error {
	salvaged, err := a.host.Salvage(args[0])
	stat, statErr := os.Stat(o.path(args[0]))
	isBackup := errors.Is(err, store.ErrNotFound) && statErr == nil && stat.Mode().IsRegular()
	if isBackup {
		salvaged, err = a.Store.Salvage(o.path(args[0]))
	}
	if err != nil {
		return err
	}
	o.Note("Copied %d of %d records into a new session.", salvaged.Read, salvaged.Total)
	for _, lost := range salvaged.Lost {
		o.Note("Lost: %s.", lost)
	}
	if len(salvaged.Lost) == 0 {
		o.Note("Nothing was lost.")
	}
	o.Note("To continue: agent --session %s", salvaged.ID)
	if !isBackup {
		o.Note("The original stays as it is, until you run `agent sessions purge %s --yes`.", args[0])
	}
	return o.announceCopy(ctx, a, salvaged.ID)
}

// announceCopy prints the ID of an imported or salvaged session, and the settings and grants
// that the session brings along. The session stops accepting edits unasked: anyone may have
// made a backup, and damage may have destroyed the record that ended that mode.
func (o *sessionsOptions) announceCopy(ctx context.Context, a *app, id string) error {
	_, printErr := fmt.Fprintln(o.Out, id)
	setting, grants, err := a.host.ReviewImport(ctx, id)
	if setting != (transcript.Setting{}) {
		o.Note("The session has a setting of its own. %s", setting.Notice())
	}
	if len(grants) > 0 {
		o.Note("It allows these without asking, until you remove them in /permissions: %s", strings.Join(grants, ", "))
	}
	return errors.Join(printErr, err)
}
