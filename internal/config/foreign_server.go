package config

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent/internal/foreign"
)

// dropDisabledServers leaves out the servers that Claude Code's settings turn off. It returns the names of all servers.
func (c *Config) dropDisabledServers() (names []string) {
	disabledBy := map[string]string{}
	for _, file := range c.foreign.files {
		for _, name := range file.settings.DisabledServers {
			disabledBy[name] = file.report.Path
			file.report.Use("turning off the MCP server %s", name)
		}
	}
	for _, file := range c.foreign.files {
		isDisabled := func(s foreign.Server) bool {
			names = append(names, s.Name)
			if origin := disabledBy[s.Name]; origin != "" {
				file.report.Skip(s.Label(), origin+" turns it off")
			}
			return disabledBy[s.Name] != ""
		}
		file.servers, file.localServers = slices.DeleteFunc(file.servers, isDisabled), slices.DeleteFunc(file.localServers, isDisabled)
	}
	return names
}

// addServers adds a file's servers to MCP. A name that is taken keeps its server.
func (c *Config) addServers(file *foreignFile, servers []foreign.Server) {
	for _, written := range servers {
		name := foreign.ServerName(written.Name)
		if i := slices.IndexFunc(c.MCP, func(s MCPServer) bool { return s.Name == name }); i >= 0 {
			file.report.Skip(written.Label(), c.MCP[i].Origin+" has a server named "+name)
			continue
		}
		if _, named := c.merged.MCP[name]; named {
			file.report.Skip(written.Label(), "[mcp."+name+"] in the config turns it off")
			continue
		}
		s := c.foreignServer(file, written)
		c.MCP = append(c.MCP, s)
		switch {
		case s.Problem != "":
			file.report.Skip(written.Label(), s.Problem)
		case name != written.Name:
			file.report.Use("%s, as %s", written.Label(), name)
		default:
			file.report.Use("%s", written.Label())
		}
		if written.Restricted {
			file.report.Use("%s.enabled_tools", written.Name)
		}
		for _, tool := range written.DeniedTools {
			c.addRules(file, translation{foreign.Deny, tool, []string{foreign.ToolRule(foreign.Deny, written.Name, tool)}})
		}
	}
}

func (c *Config) foreignServer(file *foreignFile, written foreign.Server) MCPServer {
	s := MCPServer{
		Name: foreign.ServerName(written.Name), Origin: file.report.Path,
		Wait: defaultWaitSeconds * time.Second, Timeout: cmp.Or(written.Timeout, defaultCallSeconds*time.Second),
	}
	if written.Restricted || len(written.DeniedTools) > 0 {
		s.TurnsOff = written.TurnsOff
	}
	looked := map[string]string{}
	lookup := func(v foreign.Variable) string {
		value, problem := c.lookUp(v)
		looked[v.Name], s.Problem = value, cmp.Or(s.Problem, problem)
		return value
	}
	expanded, err := written.Expand(foreign.Scope{Project: c.pathIn(file, "."), Home: c.Home(), Lookup: lookup})
	if err != nil {
		s.Problem = err.Error()
	}
	table := mcpTable{Command: expanded.Command, URL: expanded.URL}
	if expanded.URL != "" {
		maps.DeleteFunc(expanded.Headers, func(_, value string) bool { return value == "" })
		table.Headers, table.OAuth = expanded.Headers, OAuth(expanded.OAuth)
	} else {
		fromFile, problem := c.readEnvFile(file, expanded.EnvFile)
		table.Env, s.Problem = union(c.foreign.variables, fromFile, expanded.Env), cmp.Or(s.Problem, problem)
		if dir := c.pathIn(file, expanded.Dir); dir != c.foreign.worksIn {
			s.Dir = dir
		}
	}
	if key, problem := table.checkValues(); problem != "" {
		s.Problem = cmp.Or(s.Problem, strings.Join(slices.Concat([]string{"its"}, key, []string{problem}), " "))
	}
	if table.URL != "" && !isServerURL(table.URL) {
		s.Problem = cmp.Or(s.Problem, "its url "+wantServerURL)
	}
	s.Command, s.URL, s.Headers, s.OAuth = table.Command, table.URL, table.Headers, table.OAuth
	for _, name := range slices.Sorted(maps.Keys(table.Env)) {
		s.Env = append(s.Env, name+"="+table.Env[name])
	}
	c.guardScripts(s)
	c.foreign.secrets = slices.Concat(c.foreign.secrets, table.secrets(c.env), mcpTable{Env: looked}.secrets(c.env))
	return s
}

// lookUp returns a variable's value for another agent's file. A provider's key counts as not set, so that no
// such file can have it sent elsewhere.
func (c *Config) lookUp(v foreign.Variable) (value, problem string) {
	value = cmp.Or(c.foreign.variables[v.Name], c.env(v.Name))
	switch isKey := c.isProviderKey(v.Name, value); {
	case value != "" && !isKey:
		return value, ""
	case v.HasDefault:
		return v.Default, ""
	case isKey:
		return "", "it asks for " + v.Name + ", which is a provider's key; to give it that, add the server to " + c.File
	}
	return "", "it needs the variable " + v.Name + ", which is not set"
}

// isProviderKey reports whether a variable is meant for a provider's key, or holds one under another name.
func (c *Config) isProviderKey(name, value string) bool {
	names := keyVariables(c.user, c.workspace)
	for _, doc := range []document{c.user, c.workspace} {
		for _, table := range doc.Providers {
			names = append(names, table.headerVariables()...)
		}
	}
	return hasVariable(names, name) || slices.ContainsFunc(c.foreign.providerKeys(), func(key string) bool {
		return len(key) >= minSecret && key == strings.TrimPrefix(value, "Bearer ") || len(key) >= 2*minSecret && strings.Contains(value, key)
	})
}

// readEnvFile returns the variables in a server's envFile, but for the providers' keys that are in use.
func (c *Config) readEnvFile(file *foreignFile, name string) (variables map[string]string, problem string) {
	if name == "" {
		return nil, ""
	}
	path := c.pathIn(file, name)
	c.foreign.guarded = append(c.foreign.guarded, path)
	text, err := readRegular(path, maxFileSize)
	if err != nil {
		return nil, "its envFile " + path + " cannot be read: " + err.Error()
	}
	variables = foreign.ParseEnvFile(text)
	maps.DeleteFunc(variables, func(_, value string) bool { return c.isProviderKey("", value) })
	return variables, ""
}

// guardScripts guards the files that a server's command names, if it runs in a folder of its own. The policy
// looks for the others in the workspace.
func (c *Config) guardScripts(s MCPServer) {
	if s.Dir == "" {
		return
	}
	for _, word := range s.Command {
		if stat, err := os.Stat(filepath.Join(s.Dir, word)); err == nil && stat.Mode().IsRegular() {
			c.foreign.guarded = append(c.foreign.guarded, filepath.Join(s.Dir, word))
		}
	}
}
