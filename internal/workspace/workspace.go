// Package workspace holds all that comes from one folder: its config and whether
// that is trusted, its permission rules, instructions and skills, its MCP servers
// and connector programs, and the store of its sessions. From these it builds the
// harness.Agent that runs a session.
//
// A process can hold several workspaces. They share no state, and each takes its
// folder and its environment from Options, not from the process.
//
// Open only reads files. A model is resolved, and a server started, when it is
// first needed, because many commands work without either.
package workspace

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"agent/internal/browser"
	"agent/internal/channel/program"
	"agent/internal/config"
	"agent/internal/harness"
	"agent/internal/hook"
	"agent/internal/model/demo"
	"agent/internal/policy"
	"agent/internal/project"
	"agent/internal/schema"
	"agent/internal/session"
	"agent/internal/tool"
	"agent/internal/tool/mcp"
	"agent/internal/transcript"
	"agent/store"
)

// demoStore takes the place of a folder's path in the demo's store, because each
// demo has a new temporary folder. The browser page recognises a demo by this name.
const demoStore = "demo"

// Options configures a Workspace.
type Options struct {
	// Dir is the folder, as Resolve returns it. A demo ignores it.
	Dir string
	// Env is the environment that the config reads, keys included.
	Env Env `json:"-"`
	// Demo selects the scripted model and a temporary folder, which Close deletes.
	Demo bool
	// Version is the program's version, which MCP servers are told.
	Version string

	// Setting is the model, effort and profile from the command line.
	Setting transcript.Setting
	Permissions
	// MaxRounds limits the model's replies in one run. Zero means no limit.
	MaxRounds int
	// Budget, AppendPrompt and OutputSchema are as in harness.Agent.
	Budget       harness.Budget
	AppendPrompt string
	OutputSchema *schema.Schema
	// Ephemeral keeps sessions and checkpoints in a folder of their own, which Close deletes.
	Ephemeral bool
	// EditorServers join the MCP servers of the config.
	EditorServers []config.EditorServer
	// CompanionAddress, if not nil, returns the address of the companion's port, or "". No sandboxed command may reach it.
	CompanionAddress func() string `json:"-"`
	// Amend, if not nil, may change the config of the folder dir before it is used.
	Amend func(dir string, c *config.Config) `json:"-"`
}

// Env is an environment, as NAME=VALUE entries.
type Env []string

// Get returns a variable's value, or "" if it is not set. The last entry for a name wins.
func (e Env) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// Workspace is one open folder. Goroutines can share it, and must not change its fields.
type Workspace struct {
	// Dir is absolute, with its links resolved.
	Dir  string
	Demo bool
	// Setting and Permissions are those from Options.
	Setting     transcript.Setting
	Permissions Permissions
	// Environ is the environment without any key, for the programs that the agent starts.
	Environ []string

	Config   *config.Config
	Profiles policy.Profiles
	// Project reads the instructions, skills and prompt files.
	Project *project.Project
	Store   *store.Store
	// Checkpoints finds the recorded states of the workspace's files.
	Checkpoints *Checkpoints
	// Jobs holds the background commands of the workspace's sessions.
	Jobs *tool.Jobs
	// Sandboxes holds the sandboxes of the workspace's sessions.
	Sandboxes *harness.Sandboxes
	// Browser returns the browser for screenshots, or why there is none. The first call looks for it.
	Browser func() (*browser.Browser, error)
	// Programs are the connector programs. They start at Listen, or else at the first run.
	Programs *program.Programs

	version          string
	companionAddress func() string
	// ephemeral is nil unless Options.Ephemeral was set.
	ephemeral *store.Ephemeral
	// base has the fields that the agents of all settings share.
	base harness.Agent
	// visitorRules are those of base without the added folders.
	visitorRules *policy.Policy
	// agents caches a *harness.Agent for each transcript.Setting.
	agents sync.Map

	startServers   sync.Once
	servers        *mcp.Servers
	serversStarted atomic.Bool
	// problem is the latest one given to ReportProblem, until a run shows it.
	problem atomic.Pointer[error]
}

// Open reads the folder's config. A mistake in the config or in the options has
// the code session.BadRequest. The caller must call Close.
func Open(o Options) (*Workspace, error) {
	if o.Demo {
		o.Dir = ""
	}
	c, err := LoadConfig(o.Dir, o.Env)
	if err != nil {
		return nil, err
	}
	c.AddEditorServers(o.EditorServers)
	if o.Amend != nil {
		o.Amend(o.Dir, c)
	}
	if err := o.check(); err != nil {
		return nil, err
	}
	rules, err := newPolicy(c, o)
	if err != nil {
		return nil, err
	}
	profiles, err := policy.NewProfiles(c.Profiles)
	if err != nil {
		return nil, invalid("%s: %w", c.File, err)
	}

	dir, storeName, connectors := o.Dir, o.Dir, c.Connectors
	if o.Demo {
		storeName, connectors = demoStore, nil
		dir, err = createDemoFolder()
		if err != nil {
			return nil, err
		}
	}
	environ := c.WithoutKeys(o.Env)
	w := &Workspace{
		Dir: dir, Demo: o.Demo, Setting: o.Setting, Permissions: o.Permissions, Environ: environ, Config: c, version: o.Version,
		companionAddress: o.CompanionAddress,

		Project:  openProject(dir, c, rules),
		Jobs:     tool.NewJobs(),
		Programs: program.New(connectors, program.Options{Workspace: dir, Environ: environ, DataDir: c.DataDir}),
	}
	profiles, unusableAgents := withAgentFiles(profiles, w.Project)
	w.Profiles = profiles.Without(c.WithheldTools)
	if err := w.openStore(storeName, o.Ephemeral); err != nil {
		return nil, err
	}
	w.Store.Conceal(c.Keys())
	w.Sandboxes = harness.NewSandboxes(w.Jobs, append(w.writableFolders(), dir), w.sandboxOptions)
	w.Browser = sync.OnceValues(func() (*browser.Browser, error) { return browser.Find(o.Env.Get, append(w.writableFolders(), dir)) })
	guarded := installation(c)
	guarded.Scripts = hook.Scripts(c.Hooks, dir, environ)
	w.visitorRules = rules.Guarding(guarded)
	w.base = harness.Agent{
		Workspace: dir, AddedFolders: w.addedFolders(), ConfigDir: c.Dir(), Environ: w.toolEnviron(o.Env),
		Policy: w.visitorRules.WithFolders(w.addedFolders()), Saved: c.Saved, Yes: o.Yes, MaxRounds: o.MaxRounds,
		Profiles: w.Profiles, Switch: w.Agent, Jobs: w.Jobs, Sandboxes: w.Sandboxes, MCP: w.mcpTools, Servers: w.MCP, ConnectorProblems: w.connectorProblems,
		Budget: o.Budget, AppendPrompt: o.AppendPrompt, OutputSchema: o.OutputSchema,
		Browser: w.Browser, Home: w.Project.Home, Sibling: w.sibling, ProfileProblems: unusableAgents,
		Hooks: w.newHookRunner(o.Env),
	}
	w.Checkpoints = &Checkpoints{workspace: w, env: o.Env}
	return w, nil
}

// newPolicy returns the rules of the config and the command line.
func newPolicy(c *config.Config, o Options) (*policy.Policy, error) {
	rules, err := policy.New(slices.Concat(c.Permissions.Allow, o.Allow), slices.Concat(c.Permissions.Deny, o.Deny))
	if err == nil {
		rules, err = rules.Asking(c.Permissions.Ask)
	}
	if err != nil {
		return nil, err
	}
	return rules.CheckingOperands(o.Dir, c.ForeignDenyRules())
}

// addedFolders returns the folders that count as a part of the workspace.
func (w *Workspace) addedFolders() []string {
	return slices.Concat(w.Permissions.AddDirs, w.Config.AddDirs)
}

// Close stops the hooks, the connector programs, the background commands, the sandboxes and the MCP servers.
// The workspace's runs must have ended.
func (w *Workspace) Close() {
	w.base.Hooks.Close()
	w.Programs.Close()
	w.Jobs.Close()
	_ = w.Sandboxes.Close() // What remains is in the system's temporary folder.
	w.startMCP(nil).Close()
	if w.ephemeral != nil {
		_ = w.ephemeral.Close() // The next command deletes what remains.
	}
	if w.Demo {
		_ = os.RemoveAll(w.Dir) // What remains is in the system's temporary folder.
	}
}

// Resolve returns the absolute path of a folder, with its links resolved.
func Resolve(dir string) (string, error) {
	resolved, err := filepath.Abs(dir)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if stat, statErr := os.Stat(resolved); err != nil || statErr != nil || !stat.IsDir() {
		return "", invalid("the workspace %s is not a folder that can be opened", dir)
	}
	return resolved, nil
}

func createDemoFolder() (string, error) {
	dir, err := os.MkdirTemp("", "agent-demo-")
	if err != nil {
		return "", err
	}
	if err := demo.Workspace(dir); err != nil {
		return "", err
	}
	return Resolve(dir)
}

// invalid returns an error that the user can mend, in the command line or the config.
func invalid(format string, args ...any) error {
	return session.Errorf(session.BadRequest, format, args...)
}
