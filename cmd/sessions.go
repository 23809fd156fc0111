package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"agent/internal/adopt"
	"agent/internal/backup"
	"agent/internal/export"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

// sessionsOptions holds the flags of the commands under `agent sessions`. Each command binds those that it has.
type sessionsOptions struct {
	*invocation
	all, force, json, trash, yes bool
	olderThan                    string
	file                         export.File
}

func newSessions(inv *invocation) *cobra.Command {
	o := &sessionsOptions{invocation: inv}
	update := func(change func(args []string) session.Update) action {
		return func(ctx context.Context, a *app, args []string) error {
			return session.Do(ctx, a.host.Session(args[0]), change(args))
		}
	}
	purge := inv.command("purge ID", "Delete a session and its media from the disk", o.purge)
	purge.Flags().BoolVar(&o.yes, "yes", false, "confirm")

	prune := inv.command("prune", "Trash the sessions that have not been used for a while", o.prune)
	prune.Example = "  agent sessions prune --older-than 30d"
	prune.Flags().StringVar(&o.olderThan, "older-than", "", "how long unused, such as 12h, 30d or 8w")
	prune.Flags().BoolVar(&o.yes, "yes", false, "purge them instead, those in the trash too")

	adopt := inv.command("adopt FOLDER|ID", "Move a renamed folder's sessions, or one session, into this workspace", o.adopt)
	adopt.Example = "  mv ~/old ~/new && cd ~/new && agent sessions adopt ~/old"

	return group("sessions", "List, search, show, rename, trash, back up and salvage sessions",
		newSessionsList(o), newSessionsSearch(o), newSessionsShow(o), newSessionsDiff(o), newSessionsExport(o),
		inv.command("rename ID TITLE", "Give a session a title",
			update(func(args []string) session.Update { return session.Update{Title: &args[1]} })),
		inv.command("trash ID", "Hide a session and its media, until it is restored",
			update(func([]string) session.Update { return session.Update{Trashed: new(true)} })),
		inv.command("restore ID", "Take a session out of the trash",
			update(func([]string) session.Update { return session.Update{Trashed: new(false)} })),
		purge, prune, adopt, newSessionsBackup(o), newSessionsSalvage(o),
		inv.command("import FILE", "Add a backup to this workspace, and print its ID", o.importBackup),
	)
}

func (o *sessionsOptions) purge(ctx context.Context, a *app, args []string) error {
	if !o.yes {
		return usage("purging cannot be undone: add --yes, or use `agent sessions trash`")
	}
	return session.Do(ctx, a.host.Session(args[0]), session.Purge{})
}

func (o *sessionsOptions) prune(ctx context.Context, a *app, _ []string) error {
	age, ok := parseAge(o.olderThan)
	if !ok {
		return usage("--older-than takes a time such as 12h, 30d or 8w, not %q", o.olderThan)
	}
	var remove session.Command = session.Update{Trashed: new(true)}
	summary := "Moved %d to the trash. To delete them from the disk, add --yes."
	if o.yes {
		remove, summary = session.Purge{}, "Purged %d."
	}
	infos, errs := a.host.Sessions()
	pruned := 0
	for _, info := range infos {
		if time.Since(info.Used) < age || info.Owner != "" || info.Trashed && !o.yes {
			continue
		}
		if err := session.Do(ctx, a.host.Session(info.ID), remove); err != nil {
			errs = errors.Join(errs, err)
			continue
		}
		pruned++
		o.Say("%s", info.ID)
	}
	o.Note(summary, pruned)
	return errs
}

func (o *sessionsOptions) adopt(_ context.Context, a *app, args []string) (errs error) {
	ids := args
	if _, err := a.Store.Path(args[0]); err != nil {
		folder, _ := filepath.Abs(o.path(args[0]))
		ids = adopt.Find(a.host, folder)
	}
	if len(ids) == 0 {
		return usage("%s is neither a session nor another workspace that has any: `agent doctor` names the workspaces that are gone", args[0])
	}
	moved := 0
	for _, id := range ids {
		if err := a.host.Adopt(id); err != nil {
			errs = errors.Join(errs, err)
			continue
		}
		moved++
		o.Say("%s", id)
	}
	o.Note("Moved %s to %s.", english.Plural(moved, "session", ""), a.Dir)
	return errs
}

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
