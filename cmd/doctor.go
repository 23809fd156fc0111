package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"agent/internal/doctor"
)

func newDoctor(inv *invocation) *cobra.Command {
	c := inv.command("doctor", "Say what is configured and from where, and check every session file", func(ctx context.Context, a *app, _ []string) error {
		return doctor.Run(ctx, inv.Console, a.Workspace, a.host)
	})
	c.Long = `Say what is configured and from where, contacting nothing, and test the sandbox.
Then check every session of every workspace against its checksums.
A file that is damaged, or is from a newer version, is named and left as it is.
So are the sessions whose workspace is gone. Sidecars, which listings read, are
rebuilt. The exit code is 1 if a session cannot be read, and 2 if the config cannot.`
	return c
}
