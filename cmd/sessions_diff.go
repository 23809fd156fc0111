package cmd

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"agent/internal/console"
	"agent/internal/session"
	"agent/internal/transcript"
)

func newSessionsDiff(o *sessionsOptions) *cobra.Command {
	c := o.command("diff ID", "Print what a session changed, as a patch", o.diff)
	c.Long = `Print what a session's tools and commands changed in its workspace, as a patch
that git apply takes. Your own edits between turns are not in it. What the patch
leaves out is named on stderr.`
	c.Example = `  agent sessions diff ID > change.patch
  agent sessions diff ID | git apply --stat`
	return c
}

func (o *sessionsOptions) diff(ctx context.Context, a *app, args []string) error {
	patch, err := session.Call(ctx, a.host.Session(args[0]), session.ReadPatch{})
	if err != nil {
		return err
	}
	text := string(patch.Data)
	if console.IsTerminal(o.Out) { // A file's control characters must not reach a terminal.
		text = transcript.Printable(text)
	}
	if _, err := io.WriteString(o.Out, text); err != nil {
		return err
	}
	o.Notes(patch.Caveats)
	return nil
}
