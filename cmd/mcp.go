package cmd

import (
	"context"
	"fmt"
	"sync"

	"agent/internal/tool"
	"agent/internal/tool/mcp"
)

// serveMCP sets a.mcp, and returns what stops the servers if they were started.
func (a *app) serveMCP() (stop func()) {
	var once sync.Once
	var servers *mcp.Servers
	options := mcp.Options{Workspace: a.workspace, Environ: a.environ, Version: buildVersion()}
	none := func() { servers = mcp.Start(nil, options) }
	if a.demo {
		once.Do(none)
	}
	a.mcp = func() *mcp.Servers {
		once.Do(func() { servers = mcp.Start(a.config.MCP, options) })
		return servers
	}
	return func() {
		once.Do(none)
		servers.Close()
	}
}

func (a *app) mcpTools(ctx context.Context, env tool.Env) (tools []tool.Tool, problems []error) {
	tools = a.mcp().Tools(ctx, env)
	for _, server := range a.mcp().Status() {
		if server.Problem != "" {
			problems = append(problems, fmt.Errorf("MCP server %s: %s", server.Name, server.Problem))
		}
	}
	return tools, problems
}
