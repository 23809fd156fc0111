package cmd

import (
	"context"
	"errors"
	"fmt"
	"time"

	"agent/companion"
	"agent/companion/guest"
	"agent/internal/channel"
	"agent/internal/harness"
	"agent/internal/host"
	"agent/internal/session"
	"agent/internal/workspace"
	"agent/internal/worktree"
	"agent/store"
)

// lastRepliesTimeout is how long replies on their way to a connector can delay the exit.
const lastRepliesTimeout = 2 * time.Second

// setup says how a command wants the engine wired.
type setup struct {
	workspace.Options
	kind session.Kind
	// attended says that someone can answer approvals and questions.
	attended         bool
	browserApprovals bool
	// runs says that the command runs sessions, so that the mode applies.
	runs bool
}

// app is the engine of one process: a workspace, its host, and the servers around them.
type app struct {
	*workspace.Workspace
	host      *host.Host
	companion *companion.Server
	guest     *guest.Chat
	// options are those with which the workspace was opened.
	options   workspace.Options
	worktrees worktrees
}

// withApp wires the engine, calls use, and then stops the engine.
func (inv *invocation) withApp(s setup, use func(*app) error) (err error) {
	s.Env, s.Setting, s.Version = inv.env, inv.setting, buildVersion()
	if !s.Demo {
		s.Dir, err = workspace.Resolve(inv.path(inv.workspace))
		if err != nil {
			return err
		}
	}
	s.AddDirs, err = inv.resolveAddedDirs(s.AddDirs)
	if err != nil {
		return err
	}
	a := &app{}
	s.CompanionAddress = func() string { return a.companion.Address() }
	w, err := workspace.Open(s.Options)
	if err != nil {
		return err
	}
	defer w.Close() // This runs on a panic too, so that no tool outlives the process.

	a.Workspace, a.options = w, s.Options
	a.worktrees.git = worktree.Git{DataDir: w.Config.DataDir, Environ: w.Environ}
	own, err := a.hostWorkspace(w, s.runs)
	if err != nil {
		return err
	}
	socket := func() (string, error) { return a.companion.Socket() }
	a.host = host.New(host.Options{
		Kind: s.kind, Attended: s.attended, Socket: socket,
		Workspace: own, Worktrees: &host.Worktrees{
			Git:  a.worktrees.git,
			Open: func(place worktree.Place) (host.Workspace, error) { return a.openWorktree(s, place) },
		},
	})
	settings, _ := w.Config.GuestSettings() // A bad variable stops only the commands that serve or manage guests.
	chat := guest.Options{Host: a.host, Store: w.Store, Settings: settings, Routes: w.Config.Routes, Socket: socket}
	chat.Warn = func(err error) { inv.Note("agent: the guest chat: %v", err) }
	if s.kind == session.Terminal { // The TUI's stderr is its screen.
		chat.Warn = func(err error) { w.ReportProblem(fmt.Errorf("the guest chat failed a visitor: %w", err)) }
	}
	a.guest = guest.New(chat)
	a.companion = companion.New(companion.Options{
		Host: a.host, Guest: a.guest, Workspace: w.Store.Workspace(), DataDir: w.Config.DataDir, Approvals: s.browserApprovals, Environ: w.Environ,
		Port: w.Config.Companion.Port, Token: w.Config.Companion.Token, Hosts: w.Config.Companion.Hosts, OnListen: w.Store.Sweep,
		Models: pageModels(w),
	})
	defer a.closeWorktrees()
	// The host closes first, because its last replies leave through the connectors.
	defer func() { err = errors.Join(err, a.closeHost(), a.guest.Close(), a.companion.Close()) }()
	return use(a)
}

// hostWorkspace returns what the host needs from a workspace. runs says that the mode applies.
func (a *app) hostWorkspace(w *workspace.Workspace, runs bool) (host.Workspace, error) {
	var modes host.Modes
	if runs {
		if err := w.CheckMode(); err != nil {
			return host.Workspace{}, err
		}
		modes = host.Modes{Flag: w.FlagMode(), Default: w.ConfigMode(), Remembered: w.RememberedMode, Remember: w.RememberMode}
	}
	place, _ := worktree.Find(w.Config.DataDir, w.Dir)
	return host.Workspace{
		Worktree: place.Name,
		Store:    w.Store, Agent: w.Agent, Setting: w.Setting, DefaultProfile: w.Config.Profile, Rules: w.Config, Jobs: w.Jobs, MCP: w.MCP,
		Commands: w.Commands, Connectors: a.connectors, VisitorAgent: a.visitorAgent, ForgetVisitor: a.forgetVisitor,
		Modes: modes, Sandboxes: w.Sandboxes, Checkpoints: w.Checkpoints, Image: w.Image,
	}, nil
}

// closeHost closes the host and then the connector programs, which carry its last replies.
func (a *app) closeHost() error {
	defer a.Programs.Close()
	defer time.AfterFunc(lastRepliesTimeout, a.Programs.Close).Stop()
	return a.host.Close()
}

// checkModel reports why a new session could not run, which is a mistake in the config or the flags.
func (a *app) checkModel() error {
	if _, err := a.Agent(a.Setting); err != nil {
		return usage("%w", err)
	}
	return nil
}

// purgeOldDemos deletes the sessions of earlier demos, except for any that is still running.
func (a *app) purgeOldDemos(ctx context.Context) {
	infos, _ := a.host.Sessions()
	for _, info := range infos {
		if info.Owner == "" {
			_ = session.Do(ctx, a.host.Session(info.ID), session.Purge{}) // The next demo tries again.
		}
	}
}

// connectors returns the connectors that can be reached now.
func (a *app) connectors(ctx context.Context) (all []channel.Connector) {
	if web := a.guest.Connector(ctx); web != nil {
		all = append(all, web)
	}
	return append(all, a.Programs.Connectors(ctx)...)
}

// visitorAgent returns the agent that answers a connector's conversation.
func (a *app) visitorAgent(address channel.Address) (*harness.Agent, error) {
	if address.Connector != guest.Name {
		return a.ConnectorAgent(address.Connector)
	}
	route, _, _ := guest.Split(address.Conversation)
	return a.RouteAgent(route)
}

// forgetVisitor deletes what a guest could replay of a session, which may belong to another workspace.
func (a *app) forgetVisitor(ctx context.Context, info store.Info) error {
	if info.Connector != guest.Name {
		return nil
	}
	chat := a.guest
	if info.Workspace != a.Store.Workspace() {
		chat = guest.New(guest.Options{Store: store.New(a.Config.DataDir, info.Workspace)})
	}
	return chat.Forget(ctx, info.Conversation)
}
