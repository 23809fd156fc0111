package cmd

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"agent/internal/acp"
	"agent/internal/config"
	"agent/internal/console"
	"agent/internal/model/catalogue"
	"agent/internal/question"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/workspace"
)

type acpOptions struct {
	*invocation
	permissions workspace.Permissions
}

func newACP(inv *invocation) *cobra.Command {
	o := &acpOptions{invocation: inv}
	c := &cobra.Command{
		Use:   "acp",
		Short: "Run inside an editor, such as Zed, a JetBrains IDE or Neovim",
		Long: `Speak the Agent Client Protocol on stdin and stdout, until stdin closes. An editor
starts this command, and names the folder of each session. The flags hold for
all of its sessions.`,
		Example: `  in Zed's settings.json:
  "agent_servers": {"agent": {"type": "custom", "command": "agent", "args": ["acp"]}}`,
		Args: arguments(0),
		RunE: func(c *cobra.Command, _ []string) error { return o.run(c.Context()) },
	}
	addPermissionFlags(c, &o.permissions)
	return c
}

func (o *acpOptions) run(ctx context.Context) error {
	if console.IsTerminal(o.In) {
		o.Note("This command is for an editor to start: see `agent acp --help`. Press Ctrl+D to leave.")
	}
	err := acp.Serve(ctx, acp.Options{In: o.In, Out: o.Out, Log: o.Err, Version: buildVersion(), Start: o.start, List: o.list, Trash: o.trash})
	if err != nil {
		return err
	}
	return ctx.Err()
}

// in returns the invocation with another workspace, or with its own for "".
func (o *acpOptions) in(dir string) *invocation {
	inv := *o.invocation
	if dir != "" {
		inv.workspace = dir
	}
	return &inv
}

func (o *acpOptions) list(dir string) (infos []session.Info, err error) {
	err = o.in(dir).withApp(setup{kind: session.Headless}, func(a *app) (err error) {
		if dir == "" {
			infos, err = a.host.AllSessions()
		} else {
			infos, err = a.host.Sessions()
		}
		return err
	})
	return infos, err
}

func (o *acpOptions) trash(ctx context.Context, id string) error {
	return o.withApp(setup{kind: session.Headless}, func(a *app) error {
		return session.Do(ctx, a.host.Session(id), session.Update{Trashed: new(true)})
	})
}

// start wires an engine in a goroutine, which holds it open until Close.
func (o *acpOptions) start(w acp.Workspace) (*acp.Engine, error) {
	options := workspace.Options{Permissions: o.permissions}
	options.AddDirs = slices.Concat(options.AddDirs, w.AddDirs)
	for _, server := range w.Servers {
		options.EditorServers = append(options.EditorServers, config.EditorServer(server))
	}
	started, stop, stopped := make(chan *app), make(chan struct{}), make(chan error)
	go func() {
		stopped <- o.in(w.Dir).withApp(setup{kind: session.Editor, attended: true, runs: true, Options: options}, func(a *app) error {
			started <- a
			<-stop
			return nil
		})
	}()
	select {
	case err := <-stopped:
		return nil, err
	case a := <-started:
		engine := editorEngine(a)
		engine.Close = func() error {
			close(stop)
			return <-stopped
		}
		if _, err := a.Agent(a.Setting); errors.Is(err, config.ErrNoModel) {
			return nil, errors.Join(errNoModelInEditor, engine.Close())
		}
		return engine, nil
	}
}

var errNoModelInEditor = errors.New("no model is set: run `agent` once in a terminal and choose one, or give the editor's " +
	"entry for this agent a key such as ANTHROPIC_API_KEY in its env. Then start a new session")

func editorEngine(a *app) *acp.Engine {
	return &acp.Engine{
		Host: a.host, Warnings: workspace.Warnings(a.Config), DeliveryLink: a.companion.DeliveryLink,
		Models: sync.OnceValue(func() (names []string) {
			for _, m := range catalogue.Usable(a.Config) {
				names = append(names, m.Ref())
			}
			return names
		}),
		QuestionLink: func(q transcript.Question) (string, error) {
			origin, err := a.companion.Origin()
			return question.Link(q, origin), err
		},
	}
}
