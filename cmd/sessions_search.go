package cmd

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"agent/internal/plaintext"
	"agent/internal/session"
)

// locatedSession is the JSON of a session in a listing that can span workspaces.
type locatedSession struct {
	session.Info
	Workspace string `json:"workspace"`
	Snippet   string `json:"snippet,omitempty"`
}

func newSessionsSearch(o *sessionsOptions) *cobra.Command {
	c := o.command("search TEXT", "Find sessions by what was said in them", o.search)
	c.Long = `Find the sessions that have TEXT in a message, a reply, a delivery or the title, the
most recently used first. TEXT is one phrase, in any case. Tools' output is not searched.`
	c.Example = `  agent sessions search "rate limiter"
  agent sessions search --all --json flaky | jq -r '.[].id'`
	c.Args = func(c *cobra.Command, args []string) error {
		if strings.TrimSpace(strings.Join(args, "")) == "" {
			return usage("usage: %s", c.UseLine())
		}
		return nil
	}
	c.Flags().BoolVar(&o.all, "all", false, "search the sessions of every workspace")
	c.Flags().BoolVar(&o.trash, "trash", false, "search the trash instead")
	c.Flags().BoolVar(&o.json, "json", false, "print a JSON array")
	return c
}

// search prints what it has found even if some sessions could not be read, and then fails.
func (o *sessionsOptions) search(ctx context.Context, a *app, args []string) error {
	list := a.host.Sessions
	if o.all {
		list = a.host.AllSessions
	}
	infos, err := list()
	if err != nil {
		return err
	}
	all, searchErr := a.host.Search(ctx, infos, strings.Join(args, " "))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	matches := slices.DeleteFunc(slices.Clone(all), func(m session.Match) bool { return m.Trashed != o.trash })
	switch {
	case o.json:
		rows := []locatedSession{}
		for _, m := range matches {
			rows = append(rows, locatedSession{m.Info, m.Workspace, m.Snippet})
		}
		err = json.NewEncoder(o.Out).Encode(rows)
	case len(matches) > 0:
		err = plaintext.Matches(o.Out, matches, o.all)
	case o.all:
		o.Note("No session has that text.")
	default:
		o.Note("No session of this workspace has that text. To search every workspace, add --all.")
	}
	if trashed := len(all) - len(matches); trashed > 0 && !o.trash {
		o.Note("It is in %s in the trash: add --trash.", english.Plural(trashed, "session", ""))
	}
	if err != nil {
		return err
	}
	return searchErr
}

// listAll serves `agent sessions list --all`.
func (o *sessionsOptions) listAll(a *app) error {
	infos, err := a.host.AllSessions()
	if err != nil {
		return err
	}
	infos = whereTrashed(infos, o.trash)
	verifyLatest(a, infos)
	switch {
	case o.json:
		rows := []locatedSession{}
		for _, info := range infos {
			rows = append(rows, locatedSession{Info: info, Workspace: info.Workspace})
		}
		return json.NewEncoder(o.Out).Encode(rows)
	case len(infos) > 0:
		return plaintext.SessionsByWorkspace(o.Out, infos)
	case o.trash:
		o.Note("The trash is empty.")
	default:
		o.Note("There are no sessions.")
	}
	return nil
}
