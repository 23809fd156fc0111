package cmd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/worktree"
)

// worktreesOptions holds the flags of the commands under `agent worktrees`.
type worktreesOptions struct {
	*invocation
	json bool
}

func newWorktrees(inv *invocation) *cobra.Command {
	o := &worktreesOptions{invocation: inv}
	list := inv.command("list", "List the repository's worktrees, and the work that each holds", o.list)
	list.Flags().BoolVar(&o.json, "json", false, "print a JSON array")
	return group("worktrees", "List and clean up the worktrees that --worktree has made", list,
		inv.command("remove NAME", "Delete a worktree and its branch, unless it has uncommitted or unmerged work", o.remove),
		inv.command("clean", "Delete every worktree that has no uncommitted or unmerged work", o.clean),
	)
}

// listedWorktree is a row of `agent worktrees list`.
type listedWorktree struct {
	Name     string   `json:"name"`
	Branch   string   `json:"branch"`
	Path     string   `json:"path"`
	Work     []string `json:"work"`
	Sessions []string `json:"sessions"`
}

func (a *app) checkout() worktree.Checkout { return worktree.CheckoutOf(a.Config.DataDir, a.Dir) }

func (o *worktreesOptions) list(ctx context.Context, a *app, _ []string) error {
	statuses, err := a.worktrees.git.List(ctx, a.checkout())
	if err != nil {
		return err
	}
	sessions, rows := a.host.WorktreeSessions(), []listedWorktree{}
	for _, status := range statuses {
		row := listedWorktree{status.Name, status.CheckedOut, status.Dir(), append([]string{}, status.Work...), []string{}}
		for _, info := range sessions {
			if info.Worktree == status.Name && !info.Trashed {
				row.Sessions = append(row.Sessions, info.ID)
			}
		}
		rows = append(rows, row)
	}
	if o.json {
		return json.NewEncoder(o.Out).Encode(rows)
	}
	if len(rows) == 0 {
		o.Note("This repository has no worktrees. `agent --worktree` makes one.")
		return nil
	}
	table := tabwriter.NewWriter(o.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tBRANCH\tFOLDER\tWORK")
	for _, row := range rows {
		work := cmp.Or(strings.Join(row.Work, "; "), "none")
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", transcript.Line(row.Name), transcript.Line(cmp.Or(row.Branch, "(none)")), transcript.Line(row.Path), transcript.Line(work))
	}
	return table.Flush()
}

func (o *worktreesOptions) remove(ctx context.Context, a *app, args []string) error {
	kept, err := o.removeOne(ctx, a, worktree.Worktree{Checkout: a.checkout(), Name: args[0]})
	if kept != "" {
		return fmt.Errorf("the worktree %s stays, because %s", args[0], kept)
	}
	return err
}

func (o *worktreesOptions) clean(ctx context.Context, a *app, _ []string) error {
	statuses, errs := a.worktrees.git.List(ctx, a.checkout())
	removed := 0
	for _, status := range statuses {
		switch kept, err := o.removeOne(ctx, a, status.Worktree); {
		case err != nil:
			errs = errors.Join(errs, err)
		case kept != "":
			o.Note("%s stays, because %s.", status.Name, kept)
		default:
			removed++
		}
	}
	o.Note("Removed %s.", english.Plural(removed, "worktree", ""))
	return errs
}

// removeOne removes a worktree and prints its name, or else returns why it is kept.
func (o *worktreesOptions) removeOne(ctx context.Context, a *app, w worktree.Worktree) (kept string, _ error) {
	if open, found := openSessionIn(a, w.Name); found {
		return "session " + open.ID + " is open in it", nil
	}
	work, err := a.worktrees.git.Remove(ctx, w)
	if len(work) > 0 {
		return "it has " + english.OxfordWordSeries(work, "and"), nil
	}
	if err == nil {
		o.Say("%s", w.Name)
	}
	return "", err
}

func openSessionIn(a *app, name string) (session.Info, bool) {
	for _, info := range a.host.WorktreeSessions() {
		if info.Worktree == name && info.Owner != "" {
			return info, true
		}
	}
	return session.Info{}, false
}
