package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"agent/companion"
	"agent/companion/guest"
	"agent/internal/channel/program"
	"agent/internal/config"
	"agent/internal/harness"
	"agent/internal/host"
	"agent/internal/model/catalogue"
	"agent/internal/policy"
	"agent/internal/tool"
	"agent/internal/tool/mcp"
	"agent/internal/transcript"
	"agent/store"
)

// setup is how one command wants the parts wired.
type setup struct {
	kind             host.Kind
	attended         bool
	browserApprovals bool
	demo             bool

	allow     []string
	yes       bool
	maxRounds int
}

// app is the parts, wired for one process.
type app struct {
	config    *config.Config
	workspace string
	store     *store.Store
	host      *host.Host
	companion *companion.Server
	guest     *guest.Chat
	programs  *program.Programs
	profiles  policy.Profiles
	jobs      *tool.Jobs
	// mcp starts the servers at its first call, since much works without them.
	mcp func() *mcp.Servers
	// base is what every setting's agent has in common.
	base harness.Agent
	// flags is the command line's setting, and agents has those that were asked for.
	flags  transcript.Setting
	agents sync.Map
	// guestFailure is the guest chat's latest, until the user is told of it.
	guestFailure atomic.Pointer[error]
	// environ is this process's environment without its keys.
	environ []string
	demo    bool
}

// with runs use on the parts, and then stops them.
func (g *globals) with(s setup, use func(*app) error) (err error) {
	a := &app{demo: s.demo, flags: transcript.Setting{Model: g.model, Effort: g.effort, Profile: g.profile}, jobs: tool.NewJobs()}
	if a.config, err = g.loadConfig(s.demo); err != nil {
		return err
	}
	rules, err := policy.New(a.config.Permissions.Allow, a.config.Permissions.Deny)
	if err != nil {
		return usage(fmt.Errorf("%s: %w", a.config.File, err))
	}
	if rules, err = rules.With(s.allow); err != nil {
		return usage(fmt.Errorf("--allow: %w", err))
	}
	if a.profiles, err = policy.NewProfiles(a.config.Profiles); err != nil {
		return usage(fmt.Errorf("%s: %w", a.config.File, err))
	}
	if s.demo {
		if a.workspace, err = demoWorkspace(); err != nil {
			return err
		}
		defer os.RemoveAll(a.workspace)
		a.store = store.New(a.config.DataDir, demoGroup)
	} else {
		if a.workspace, err = resolveFolder(g.workspace); err != nil {
			return usage(err)
		}
		a.store = store.New(a.config.DataDir, a.workspace)
	}
	a.store.Conceal(a.config.Keys())
	a.environ = a.config.WithoutKeys(os.Environ())
	stopServers := a.serveMCP()
	a.programs = a.newPrograms()
	a.base = harness.Agent{
		Workspace: a.workspace, ConfigDir: a.config.Dir(), Environ: a.toolEnviron(), Policy: rules.Guarding(a.installation()), Yes: s.yes, MaxRounds: s.maxRounds,
		Saved: a.config.Saved, Profiles: a.profiles, Switch: a.agentFor, Jobs: a.jobs, MCP: a.mcpTools, ConnectorProblems: a.connectorProblems,
	}
	socket := func() (string, error) { return a.companion.Socket() }
	a.host = host.New(host.Options{
		Store: a.store, Kind: s.kind, Agent: a.agentFor, Setting: a.flags, DefaultProfile: a.config.Profile, Attended: s.attended, SaveRule: a.config.Allow,
		Jobs: a.jobs, Socket: socket, Connectors: a.connectors, Outside: a.outsideAgent, Forget: a.forgetVisitor,
	})
	settings, _ := a.config.GuestSettings() // a bad variable stops only the commands that are about guests
	chat := guest.Options{Host: a.host, Store: a.store, Settings: settings, Routes: a.config.Guest.Routes, Socket: socket}
	chat.Warn = func(err error) { g.note("agent: the guest chat: %v", err) }
	if s.kind == host.Terminal { // whose stderr is its screen
		chat.Warn = func(err error) { a.guestFailure.Store(&err) }
	}
	a.guest = guest.New(chat)
	a.companion = companion.New(companion.Options{
		Host: a.host, Guest: a.guest, Config: a.config.Companion, DataDir: a.config.DataDir, Approvals: s.browserApprovals, Environ: a.environ,
	})
	// This runs on a panic too, so that no tool outlives the process.
	defer stopServers()
	defer a.jobs.Close()
	// The host goes first, since its last replies leave through the connectors.
	defer func() { err = errors.Join(err, a.closeHost(), a.guest.Close(), a.companion.Close()) }()
	return use(a)
}

func (a *app) chooseModel(agent *harness.Agent, name, effort string) error {
	if a.demo {
		useDemoModel(agent)
		return nil
	}
	endpoint, err := catalogue.Resolve(a.config, name)
	if err != nil {
		return err
	}
	endpoint.Effort = cmp.Or(effort, endpoint.Effort)
	agent.Effort = endpoint.Effort
	agent.Name = endpoint.Name
	agent.Model, agent.ServerWindow = newModel(endpoint)
	agent.ContextWindow, agent.Images = endpoint.ContextWindow, *endpoint.Images
	if endpoint.Price != nil {
		agent.Price = *endpoint.Price
	}
	return nil
}

// toolEnviron lets a command find this binary and its data from any folder.
func (a *app) toolEnviron() []string {
	environ := slices.Clone(a.environ)
	if binary, err := os.Executable(); err == nil {
		environ = append(environ, "AGENT_BIN="+binary)
	}
	if os.Getenv("AGENT_HOME") != "" {
		environ = append(environ, "AGENT_HOME="+a.config.DataDir)
	}
	return environ
}

func resolveFolder(dir string) (string, error) {
	resolved, err := filepath.Abs(dir)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if stat, statErr := os.Stat(resolved); err != nil || statErr != nil || !stat.IsDir() {
		return "", fmt.Errorf("the workspace %s is not a folder that can be opened", dir)
	}
	return resolved, nil
}
