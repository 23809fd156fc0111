package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"agent/internal/config"
	"agent/internal/harness"
	"agent/internal/model/catalogue"
	"agent/internal/model/demo"
	"agent/internal/model/registry"
	"agent/internal/policy"
	"agent/internal/tool"
	"agent/internal/tool/mcp"
	"agent/internal/transcript"
)

// Agent returns the agent that runs messages under a setting, whose empty fields
// take the config's values. The agent is shared, so the caller must not change it.
// Building it starts and contacts nothing, since that is also done only to show a session's model.
func (w *Workspace) Agent(setting transcript.Setting) (*harness.Agent, error) {
	w.Store.Conceal(w.Config.Keys()) // Another terminal may have stored a key since Open.
	if cached, ok := w.agents.Load(setting); ok {
		return cached.(*harness.Agent), nil
	}
	choice, err := w.Choose(setting)
	if err != nil {
		return nil, err
	}
	agent := w.base
	agent.Profile = choice.Profile
	if err := w.setModel(&agent, choice); err != nil {
		return nil, err
	}
	w.agents.Store(setting, &agent)
	return &agent, nil
}

// Choice is what a setting and its profile select. An empty Model or Effort
// leaves that to the config.
type Choice struct {
	Profile       policy.Profile
	Model, Effort string
}

// Choose finds the setting's profile, and fills the setting's gaps from it.
func (w *Workspace) Choose(setting transcript.Setting) (Choice, error) {
	setting.Effort = config.CleanEffort(setting.Effort)
	if setting.Effort == config.DefaultEffort {
		setting.Effort = ""
	}
	if err := config.CheckEffort(setting.Effort); err != nil {
		return Choice{}, err
	}
	profile, err := w.Profiles.Find(cmp.Or(setting.Profile, w.Config.Profile))
	if profile.ClaudeModel != "" {
		profile.Model = w.sibling("", profile.ClaudeModel)
	}
	// AGENT_MODEL overrides the model of the config's default profile, but not of a profile that was asked for.
	if setting.Profile != "" || w.Config.Origin("model") != "AGENT_MODEL" {
		setting.Model = cmp.Or(setting.Model, profile.Model)
	}
	return Choice{profile, setting.Model, cmp.Or(setting.Effort, profile.Effort)}, err
}

func (w *Workspace) setModel(agent *harness.Agent, choice Choice) error {
	if w.Demo {
		agent.Model, agent.Name, agent.ContextWindow, agent.Images = demo.New(), "demo/scripted", 1<<20, true
		agent.Priced = true // The script is free.
		return nil
	}
	endpoint, err := catalogue.Resolve(w.Config, choice.Model)
	if err != nil {
		return err
	}
	endpoint.Effort = cmp.Or(choice.Effort, endpoint.Effort)
	agent.Name, agent.Effort = endpoint.Name, endpoint.Effort
	agent.Model, agent.ServerWindow = registry.New(endpoint)
	agent.ContextWindow, agent.Images = endpoint.ContextWindow, *endpoint.Images
	if endpoint.Price != nil {
		agent.Price, agent.Priced = *endpoint.Price, true
	}
	return nil
}

// toolEnviron adds the variables with which a tool's command finds this binary
// and its data from any folder.
func (w *Workspace) toolEnviron(env Env) []string {
	environ := slices.Concat(w.Environ, w.Config.WithoutKeys(w.Config.Env))
	if binary, err := os.Executable(); err == nil {
		environ = append(environ, "AGENT_BIN="+binary)
	}
	if env.Get("AGENT_HOME") != "" {
		environ = append(environ, "AGENT_HOME="+w.Config.DataDir)
	}
	return environ
}

// installation lists the agent's own folders and the programs that the config
// starts. No broad allow rule lets the model edit these.
func installation(c *config.Config) policy.Installation {
	protected := policy.Installation{Folders: c.Folders(), Files: c.Guarded()}
	for _, server := range c.MCP {
		protected.Commands = append(protected.Commands, server.Command)
	}
	for _, connector := range c.Connectors {
		protected.Commands = append(protected.Commands, connector.Command)
	}
	for _, route := range c.Routes {
		protected.Commands = append(protected.Commands, route.Command)
	}
	return protected
}

// MCP returns the workspace's MCP servers, which the first call starts. A demo has none.
func (w *Workspace) MCP() *mcp.Servers {
	if w.Demo {
		return w.startMCP(nil)
	}
	return w.startMCP(w.Config.MCP)
}

// startMCP starts the given servers, unless it has been called before.
func (w *Workspace) startMCP(servers []config.MCPServer) *mcp.Servers {
	w.startServers.Do(func() {
		w.servers = mcp.Start(servers, mcp.Options{Workspace: w.Dir, Environ: w.Environ, Version: w.version, SignIn: w.Config.SignIn, Conceal: w.Store.Conceal})
		w.serversStarted.Store(true)
	})
	return w.servers
}

func (w *Workspace) mcpTools(ctx context.Context, env tool.Env) (tools []tool.Tool, problems []error) {
	tools = w.MCP().Tools(ctx, env)
	for _, server := range w.MCP().Status() {
		if server.Problem != "" {
			problems = append(problems, fmt.Errorf("MCP server %s: %s", server.Name, server.Problem))
		}
	}
	return tools, problems
}
