package config

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// editorServerWait is longer than the default, since an editor has no way to set it for a server that starts slowly.
const editorServerWait = 30 * time.Second

// EditorServer is an MCP server that an editor gives to a session. Its values are literal: no variable is expanded.
type EditorServer struct {
	Name    string
	Command []string
	Env     map[string]string
	URL     string
	Headers map[string]string
	// Problem says why the server cannot be used.
	Problem string
}

// AddEditorServers adds to c.MCP. Each server replaces a configured one of its name. It must be called before c is shared.
func (c *Config) AddEditorServers(servers []EditorServer) {
	taken := map[string]bool{}
	for _, given := range servers {
		base := editorServerName(given.Name)
		name := base
		for n := 2; taken[name]; n++ {
			name = base + "-" + strconv.Itoa(n)
		}
		taken[name] = true

		server := MCPServer{
			Name: name, Command: given.Command, URL: given.URL, Headers: given.Headers, Problem: given.Problem, Origin: "the editor",
			Wait: editorServerWait, Timeout: defaultCallSeconds * time.Second,
		}
		for _, variable := range slices.Sorted(maps.Keys(given.Env)) {
			server.Env = append(server.Env, variable+"="+given.Env[variable])
		}
		table := mcpTable{Command: given.Command, URL: given.URL, Env: given.Env, Headers: given.Headers}
		if key, problem := table.checkValues(); problem != "" {
			server.Problem = cmp.Or(server.Problem, strings.Join(slices.Concat([]string{"the editor's entry:"}, key, []string{problem}), " "))
		}
		c.editorSecrets = append(c.editorSecrets, table.secrets(c.env)...)
		c.MCP = append(slices.DeleteFunc(c.MCP, func(other MCPServer) bool { return other.Name == name }), server)
	}
}

// editorServerName turns a name for people, such as "My Server", into one that can be a part of a tool's name.
func editorServerName(name string) string {
	const longest = 28 // This leaves room for a number.
	name = regexp.MustCompile(`[^A-Za-z0-9-]+`).ReplaceAllString(name, "_")
	return cmp.Or(strings.Trim(name[:min(len(name), longest)], "_"), "editor")
}
