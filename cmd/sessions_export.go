package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"agent/companion/render"
	"agent/internal/transcript"
)

type exportOptions struct {
	format, output string
	all, force     bool
}

func newSessionsExport(g *globals) *cobra.Command {
	var o exportOptions
	c := g.command("export ID", "Write a session, with its media, as HTML or markdown", func(ctx context.Context, a *app, args []string) error {
		return o.run(ctx, a, args[0], g.stdout)
	})
	c.Long = `Write a session, with its media, as HTML or markdown, and print the file's path.

HTML is one file that holds the media, runs no script and fetches nothing.
Markdown has its media beside it: those of NAME.md are in NAME-files.`
	c.Example = `  agent sessions export ID
  agent sessions export ID --format md -o review.md
  agent sessions export ID -o - | gzip > session.html.gz`
	c.Flags().StringVar(&o.format, "format", "", "html or md (default html, or md for an --output that ends in .md)")
	c.Flags().StringVarP(&o.output, "output", "o", "", "the `FILE` to write, or - for HTML on stdout (default agent-ID.html or agent-ID.md)")
	c.Flags().BoolVar(&o.all, "all", false, "export what compaction has summarised too, in its place")
	c.Flags().BoolVar(&o.force, "force", false, "replace files that exist")
	return c
}

func (o exportOptions) run(ctx context.Context, a *app, id string, stdout io.Writer) error {
	if err := o.chooseFormat(); err != nil {
		return err
	}
	if o.format == "md" && o.output == "-" {
		return usage(errors.New("markdown needs a folder for its files: give --output a file's name, or use --format html"))
	}
	export, err := a.export(ctx, id, o.all)
	if err != nil {
		return err
	}
	if o.output == "-" {
		return export.WriteHTML(stdout)
	}
	o.output = cmp.Or(o.output, o.defaultName(export.ID))
	switch err := o.write(export); {
	case errors.Is(err, fs.ErrExist):
		return usage(fmt.Errorf("%w: choose another name with --output, or add --force", err))
	case errors.As(err, new(takenError)):
		return usage(fmt.Errorf("%w with --output", err))
	case err != nil:
		return err
	}
	_, err = fmt.Fprintln(stdout, o.output)
	return err
}

func (o *exportOptions) chooseFormat() error {
	if o.format == "" && strings.EqualFold(filepath.Ext(o.output), ".md") {
		o.format = "md"
	}
	if o.format = cmp.Or(o.format, "html"); o.format != "html" && o.format != "md" {
		return usage(fmt.Errorf("there is no format %q: use html or md", o.format))
	}
	return nil
}

func (o exportOptions) defaultName(id string) string { return "agent-" + id + "." + o.format }

// export has what `agent sessions show` has, with a reply so far and the queue.
func (a *app) export(ctx context.Context, id string, all bool) (render.Export, error) {
	info, err := a.host.Info(id)
	if err != nil {
		return render.Export{}, err
	}
	if info.Trashed {
		return render.Export{}, fmt.Errorf("session %s is in the trash: `agent sessions restore %[1]s` brings it back", id)
	}
	events, err := a.host.Backlog(ctx, id)
	if err != nil {
		return render.Export{}, err
	}
	fold := foldEvents(events, all)
	entries := fold.Entries
	if text, reasoning := fold.Reply(); text+reasoning != "" {
		entries = append(entries, &transcript.Entry{Kind: transcript.AssistantEntry, Text: text, Reasoning: reasoning})
	}
	if fold.Running {
		entries = append(entries, &transcript.Entry{Kind: transcript.NoticeEntry, Text: "This turn had not ended when the session was exported."})
	}
	if len(fold.Queue) > 0 {
		entries = append(entries, &transcript.Entry{Kind: transcript.HeadingEntry, Text: "Queued"})
	}
	for _, queued := range fold.Queue {
		entries = append(entries, &transcript.Entry{Kind: transcript.UserEntry, Text: queued.Text, Files: queued.Files, Source: queued.Source})
	}
	read := func(file transcript.File) ([]byte, error) {
		asset, err := a.host.Asset(ctx, id, file.ID)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return nil, fmt.Errorf("cannot export %s: %w", transcript.Line(file.Name), err)
		}
		return asset.Data, nil
	}
	subagents := map[string][]*transcript.Entry{}
	for _, sub := range fold.Subagents {
		subagents[sub.ID] = sub.Fold.Entries
	}
	return render.Export{ID: info.ID, Title: info.Title, Created: info.Created, Entries: entries, Subagents: subagents, Read: read}, nil
}

// folder is where a markdown export keeps its files.
func (o exportOptions) folder() string {
	return strings.TrimSuffix(o.output, filepath.Ext(o.output)) + "-files"
}

// write builds the export in a hidden folder beside its place, and moves it there once it is whole.
func (o exportOptions) write(export render.Export) error {
	if err := o.checkPlace(); err != nil {
		return err
	}
	dir := filepath.Dir(o.output)
	stage, err := os.MkdirTemp(dir, ".agent-export-")
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", dir, errors.Unwrap(err))
	}
	defer os.RemoveAll(stage)
	document, err := os.Create(filepath.Join(stage, "document"))
	if err != nil {
		return err
	}
	files := filepath.Join(stage, "files")
	if o.format == "html" {
		err = export.WriteHTML(document)
	} else {
		err = export.WriteMarkdown(document, filepath.Base(o.folder()), func(name string, data []byte) error {
			return cmp.Or(os.MkdirAll(files, 0o777), os.WriteFile(filepath.Join(files, name), data, 0o666))
		})
	}
	// The place may have been taken in the meantime.
	if err = cmp.Or(err, document.Sync(), document.Close(), o.checkPlace()); err != nil {
		return err
	}
	if err := moveFiles(files, o.folder()); err != nil {
		return err
	}
	return os.Rename(document.Name(), o.output)
}

// takenError says that something is in an export's place. It is fs.ErrExist if force would replace that.
type takenError struct{ path, isNot string }

func (e takenError) Is(target error) bool { return target == fs.ErrExist && e.isNot == "" }

func (e takenError) Error() string {
	if e.isNot == "" {
		return e.path + " exists"
	}
	return fmt.Sprintf("%s exists and is not a %s: choose another name", e.path, e.isNot)
}

// checkPlace lets --force replace a plain file, but never a device, a link or a folder.
func (o exportOptions) checkPlace() error {
	check := func(path string, mode fs.FileMode, kind string) error {
		switch stat, err := os.Lstat(path); {
		case err != nil:
			return nil
		case stat.Mode().Type() != mode:
			return takenError{path, kind}
		case !o.force:
			return takenError{path: path}
		}
		return nil
	}
	if err := check(o.output, 0, "plain file"); err != nil || o.format != "md" {
		return err
	}
	return check(o.folder(), fs.ModeDir, "folder")
}

// moveFiles keeps whatever else a folder that exists already holds.
func moveFiles(from, to string) error {
	files, err := os.ReadDir(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if _, err := os.Lstat(to); err != nil {
		return os.Rename(from, to)
	}
	for _, file := range files {
		if err := os.Rename(filepath.Join(from, file.Name()), filepath.Join(to, file.Name())); err != nil {
			return err
		}
	}
	return nil
}
