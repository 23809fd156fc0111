package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
)

// Scope says where a server that `agent mcp add` has added applies.
type Scope string

// The scopes, under Claude Code's names.
const (
	// UserScope is every workspace. A server of the same name in a config.toml beats it.
	UserScope Scope = "user"
	// LocalScope is one workspace, where it beats any other server of the same name.
	LocalScope Scope = "local"
)

// OAuth is a server's `oauth` table, which most servers do not need.
type OAuth struct {
	// ClientID and ClientSecret name a client that was registered by hand. Without one, a client is registered at sign-in.
	ClientID     string `toml:"client_id,omitempty"`
	ClientSecret string `toml:"client_secret,omitempty"`
	// CallbackPort is 0 for any free port.
	CallbackPort int `toml:"callback_port,omitempty"`
	// Scopes replace those that the server suggests.
	Scopes []string `toml:"scopes,omitempty"`
}

func (o OAuth) check(remote bool) (key []string, problem string) {
	switch {
	case !remote && (o.ClientID != "" || o.CallbackPort != 0 || len(o.Scopes) > 0):
		return []string{"oauth"}, "goes with url"
	case o.ClientSecret != "" && o.ClientID == "":
		return []string{"oauth", "client_secret"}, "goes with client_id"
	case o.CallbackPort < 0 || o.CallbackPort > 65535:
		return []string{"oauth", "callback_port"}, "must be from 1 to 65535"
	}
	return nil, ""
}

// NewServer is a server to add, with any ${VARIABLE} as the user typed it.
type NewServer struct {
	Command []string          `toml:"command,omitempty"`
	URL     string            `toml:"url,omitempty"`
	Env     map[string]string `toml:"env,omitempty"`
	Headers map[string]string `toml:"headers,omitempty"`
	OAuth   OAuth             `toml:"oauth,omitempty"`
}

// ErrBadServer is wrapped in AddServer's error when the request is at fault, and not the disk.
var ErrBadServer = errors.New("nothing was added")

// addedFolder holds a file for each added server, so that writers need no lock.
func (c *Config) addedFolder(scope Scope) string {
	if scope == LocalScope {
		return filepath.Join(c.stateDir, "mcp")
	}
	return filepath.Join(c.DataDir, "settings", "mcp")
}

// AddServer saves a server, which applies from the next Load, and returns the path of its file.
func (c *Config) AddServer(name string, scope Scope, s NewServer) (string, error) {
	table := mcpTable{Command: s.Command, URL: s.URL, Env: s.Env, Headers: s.Headers, OAuth: s.OAuth}
	if key, problem := table.check(name); problem != "" {
		return "", fmt.Errorf("%w: %s %s", ErrBadServer, cmp.Or(strings.Join(key, "."), "a server"), problem)
	}
	path := filepath.Join(c.addedFolder(scope), name+".toml")
	if _, err := os.Stat(path); err == nil {
		return "", fmt.Errorf("%w: there is a server %s already; run `agent mcp remove %s` first", ErrBadServer, name, name)
	}
	if _, taken := c.user.MCP[name]; taken && scope == UserScope {
		return "", fmt.Errorf("%w: there is a server %s in %s already", ErrBadServer, name, c.File)
	}
	text, err := toml.Marshal(map[string]any{"mcp": map[string]NewServer{name: s}})
	if err == nil {
		_, err = parse(path, string(text))
	}
	if err != nil || len(text) > maxFileSize || !utf8.ValidString(fmt.Sprint(s)) {
		return "", fmt.Errorf("%w: a value is too long, or is not UTF-8", ErrBadServer)
	}
	return path, Save(path, string(text))
}

// AddedServers returns the servers that Load found added to a scope, even those that another server beats.
func (c *Config) AddedServers(scope Scope) []MCPServer { return c.added.servers[scope] }

// added is what `agent mcp add` has saved.
type added struct {
	servers map[Scope][]MCPServer
	secrets []string
}

// readAdded reads a scope's servers into c.added.
// A file that cannot be read gives a server with a Problem, so that it can still be listed and removed.
func (c *Config) readAdded(scope Scope) {
	for _, path := range filesIn(c.addedFolder(scope), ".toml") {
		name := strings.TrimSuffix(filepath.Base(path), ".toml")
		doc, err := readDocument(path)
		table, found := doc.MCP[name]
		s := c.server(name, table)
		s.Origin = path
		switch {
		case err != nil:
			s.Problem = err.Error()
		case !found:
			s.Problem = path + " has no table [mcp." + name + "]"
		case !valueOr(table.Enabled, true):
			continue
		}
		c.added.servers[scope] = append(c.added.servers[scope], s)
		c.added.secrets = append(c.added.secrets, table.secrets(c.env)...)
	}
}

// withAdded returns the config files' servers together with the added ones, sorted by name.
func (c *Config) withAdded(configured []MCPServer) []MCPServer {
	c.added.servers = map[Scope][]MCPServer{}
	c.readAdded(UserScope)
	if c.stateDir != "" {
		c.readAdded(LocalScope)
	}
	byName := map[string]MCPServer{}
	for _, s := range c.AddedServers(UserScope) {
		if _, beaten := c.merged.MCP[s.Name]; !beaten { // That table may be there only to turn the server off.
			byName[s.Name] = s
		}
	}
	for _, s := range slices.Concat(configured, c.AddedServers(LocalScope)) {
		byName[s.Name] = s
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b MCPServer) int { return strings.Compare(a.Name, b.Name) })
}
