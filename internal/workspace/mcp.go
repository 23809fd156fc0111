package workspace

import (
	"context"
	"fmt"

	"agent/internal/config"
	"agent/internal/tool"
	"agent/internal/tool/mcp"
)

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
		w.servers = mcp.Start(servers, mcp.Options{Workspace: w.Dir, Environ: w.Environ, Version: w.version})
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
