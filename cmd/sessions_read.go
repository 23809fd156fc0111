package cmd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"

	"agent/companion/render"
	"agent/internal/adopt"
	"agent/internal/console"
	"agent/internal/export"
	"agent/internal/plaintext"
	"agent/internal/session"
	"agent/internal/transcript"
)

// verifiedByList is how many of the latest sessions `agent sessions list` checks against
// their checksums. Checking all would make it as slow as `agent doctor`.
const verifiedByList = 10

func newSessionsList(o *sessionsOptions) *cobra.Command {
	c := o.command("list", "List the workspace's sessions, the most recently used first", o.list)
	c.Flags().BoolVar(&o.all, "all", false, "list the sessions of every workspace")
	c.Flags().BoolVar(&o.trash, "trash", false, "list the trash instead")
	c.Flags().BoolVar(&o.json, "json", false, "print a JSON array")
	return c
}

func (o *sessionsOptions) list(_ context.Context, a *app, _ []string) error {
	if o.all {
		return o.listAll(a)
	}
	infos, err := a.host.Sessions()
	if err != nil {
		return err
	}
	infos = whereTrashed(infos, o.trash)
	verifyLatest(a, infos)
	remarks := o.Out
	switch {
	case o.json:
		err, remarks = json.NewEncoder(o.Out).Encode(infos), o.Err
	case len(infos) > 0:
		err = plaintext.Sessions(o.Out, infos)
	case o.trash:
		o.Note("The trash is empty.")
	default:
		o.Note("There are no sessions in this workspace.")
	}
	if err != nil || o.trash {
		return err
	}
	for _, other := range a.host.RepositoryWorkspaces() {
		listed := whereTrashed(other.Sessions, false)
		if len(listed) > 0 && err == nil {
			fmt.Fprintf(remarks, "\nElsewhere in this repository (agent -C %s --session ID):\n", transcript.Line(console.Quote(other.Path)))
			err = plaintext.Sessions(remarks, listed)
		}
	}
	o.Notes(adopt.Hints(a.host, a.Dir, len(infos) == 0))
	return err
}

// verifyLatest checks the first of infos, and notes in them any problem that it finds.
func verifyLatest(a *app, infos []session.Info) {
	for i, info := range infos[:min(len(infos), verifiedByList)] {
		if info.Owner == "" && info.Damage+info.Newer == "" {
			problem := a.Store.Verify(info.ID)
			infos[i].Damage, infos[i].Newer = problem.Damage, problem.Newer
		}
	}
}

// whereTrashed returns the sessions in the trash, or all the others. The result is never nil, so its JSON is an array.
func whereTrashed(infos []session.Info, trashed bool) []session.Info {
	return slices.DeleteFunc(append([]session.Info{}, infos...), func(info session.Info) bool { return info.Trashed != trashed })
}

func newSessionsShow(o *sessionsOptions) *cobra.Command {
	c := o.command("show ID", "Print a session's transcript", o.show)
	c.Flags().BoolVar(&o.all, "all", false, "show subagents' transcripts and what was summarised or rewound too, each in its place")
	c.Flags().BoolVar(&o.json, "json", false, "print the entries, the subagents, the queue and every event as JSON")
	return c
}

func (o *sessionsOptions) show(ctx context.Context, a *app, args []string) error {
	s := a.host.Session(args[0])
	events, err := session.Call(ctx, s, session.ReadAll{})
	if err != nil {
		return err
	}
	info, err := session.Call(ctx, s, session.Describe{})
	if err != nil {
		return err
	}
	if o.json {
		return plaintext.TranscriptJSON(o.Out, info, events, o.all)
	}
	return plaintext.Transcript(o.Out, info, events, o.all)
}

func newSessionsExport(o *sessionsOptions) *cobra.Command {
	c := o.command("export ID", "Write a session, with its media, as HTML or markdown", o.export)
	c.Long = `Write a session, with its media, as HTML or markdown, and print the file's path.

HTML is one file that holds the media and fetches nothing. It has a script only
to show an SVG, a PDF or an HTML file.
Markdown has its media beside it: those of NAME.md are in NAME-files.`
	c.Example = `  agent sessions export ID
  agent sessions export ID --format md -o review.md
  agent sessions export ID -o - | gzip > session.html.gz`
	c.Flags().StringVar(&o.file.Format, "format", "", "html or md (default html, or md for an --output that ends in .md)")
	c.Flags().StringVarP(&o.file.Path, "output", "o", "", "the `FILE` to write, or - for HTML on stdout (default agent-ID.html or agent-ID.md)")
	c.Flags().BoolVar(&o.all, "all", false, "export what was summarised or rewound too, in its place")
	c.Flags().BoolVar(&o.file.Replace, "force", false, "replace files that exist")
	return c
}

func (o *sessionsOptions) export(ctx context.Context, a *app, args []string) error {
	if err := o.file.ChooseFormat(); err != nil {
		return err
	}
	if o.file.Format == export.Markdown && o.file.Path == "-" {
		return usage("markdown needs a folder for its files: give --output a file's name, or use --format html")
	}
	document, err := readExport(ctx, a.host.Session(args[0]), o.all)
	if err != nil {
		return err
	}
	if o.file.Path == "-" {
		return document.WriteHTML(o.Out)
	}
	o.file.Path = o.path(cmp.Or(o.file.Path, o.file.DefaultName(document.ID)))
	switch err := o.file.Write(document); {
	case errors.Is(err, fs.ErrExist):
		return usage("%w: choose another name with --output, or add --force", err)
	case errors.As(err, new(export.ExistsError)):
		return usage("%w with --output", err)
	case err != nil:
		return err
	}
	_, err = fmt.Fprintln(o.Out, o.file.Path)
	return err
}

// readExport reads a session's events. The result reads the session's media as it writes them.
func readExport(ctx context.Context, s session.Session, all bool) (render.Export, error) {
	info, err := session.Call(ctx, s, session.Describe{})
	if err != nil {
		return render.Export{}, err
	}
	if info.Trashed {
		return render.Export{}, fmt.Errorf("session %s is in the trash: `agent sessions restore %[1]s` brings it back", info.ID)
	}
	events, err := session.Call(ctx, s, session.ReadAll{})
	document := render.NewExport(events, all)
	document.ID, document.Title, document.Created = info.ID, info.Title, info.Created
	document.Read = func(file transcript.File) ([]byte, error) {
		asset, err := session.Call(ctx, s, session.ReadAsset{FileID: file.ID})
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return nil, fmt.Errorf("cannot export %s: %w", transcript.Line(file.Name), err)
		}
		return asset.Data, nil
	}
	return document, err
}
