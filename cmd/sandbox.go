package cmd

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"agent/internal/config"
	"agent/internal/session"
	"agent/internal/workspace"
)

type sandboxOptions struct {
	*invocation
	permissions workspace.Permissions
}

func newSandbox(inv *invocation) *cobra.Command {
	o := &sandboxOptions{invocation: inv}
	c := &cobra.Command{
		Use:   "sandbox [--mode plan] -- COMMAND...",
		Short: "Run a command in the sandbox, as the model's would run",
		Long: `Run a command in the workspace as it would run in auto mode or, with --mode plan,
in the read-only sandbox. The exit code is the command's. A single argument is run
as a shell script. Nobody is asked about a host: allow one with a network rule.`,
		Example: `  agent sandbox -- go test ./...
  agent sandbox --allow 'network(registry.example.com)' -- npm install
  agent sandbox --mode plan -- 'git log | head'`,
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usage("give a command, as in `agent sandbox -- go test ./...`")
			}
			if mode := config.CleanMode(o.permissions.Mode); mode != "" && mode != "auto" && mode != "plan" {
				return usage("--mode must be auto or plan, since the other modes run commands outside the sandbox")
			}
			return o.withApp(setup{kind: session.Headless, Options: workspace.Options{Permissions: o.permissions}},
				func(a *app) error { return o.run(c.Context(), a, args) })
		},
	}
	addPermissionFlags(c, &o.permissions)
	c.Flags().Lookup("mode").Usage = "`MODE` is auto, or plan for the read-only sandbox"
	c.Flags().SetInterspersed(false)
	return c
}

func (o *sandboxOptions) run(ctx context.Context, a *app, args []string) error {
	o.warnUntrusted(a.Config)
	code, notes, err := o.runWithFiles(ctx, a, args)
	for _, note := range notes {
		o.Note("agent: %s", note)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil && code != 0:
		return exitError{errors.New(""), code} // The command has spoken for itself.
	}
	return err
}

// runWithFiles gives the command this process's streams. An output that is not a file gets a pipe.
func (o *sandboxOptions) runWithFiles(ctx context.Context, a *app, args []string) (code int, notes []string, err error) {
	var copying sync.WaitGroup
	defer copying.Wait()
	var outputs [2]*os.File
	for i, stream := range []io.Writer{o.Out, o.Err} {
		if file, isFile := stream.(*os.File); isFile {
			outputs[i] = file
			continue
		}
		r, w, err := os.Pipe()
		if err != nil {
			return 0, nil, err
		}
		defer w.Close()
		outputs[i] = w
		copying.Go(func() {
			defer r.Close()
			_, _ = io.Copy(stream, r) // The command learns of a failure when the pipe closes.
		})
	}
	stdin, _ := o.In.(*os.File)
	return a.RunSandboxed(ctx, args, stdin, outputs[0], outputs[1])
}
