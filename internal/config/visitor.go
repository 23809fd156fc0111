package config

import (
	"cmp"
	"maps"
	"slices"
)

// defaultVisitorProfile answers a route or a connector that names no profile.
const defaultVisitorProfile = "guest"

// Target is a [guest.routes.NAME] table: what answers a visitor. In a Config it
// has a Profile or a Command.
type Target struct {
	Profile string   `toml:"profile"`
	Command []string `toml:"command"`
}

// String describes the target without a command's arguments, which may hold secrets.
func (t Target) String() string {
	if t.Command != nil {
		return "the command " + t.Command[0]
	}
	return "the profile " + t.Profile
}

// Connector is a [connectors.NAME] table.
type Connector struct {
	Name    string
	Command []string
	// Env is added to the command's environment, as NAME=VALUE.
	Env []string
	// Profile answers its conversations.
	Profile string
	// Approvals lets the people in a conversation answer its approvals.
	Approvals bool
	// Problem says why it cannot be started, such as a variable that is not set.
	Problem string
}

type connectorTable struct {
	Command   []string          `toml:"command"`
	Env       map[string]string `toml:"env"`
	Profile   string            `toml:"profile"`
	Approvals bool              `toml:"approvals"`
	Enabled   *bool             `toml:"enabled"`
}

func (t Target) check(name string) (key []string, problem string) {
	switch {
	case !matches(`^[A-Za-z0-9][\w.-]{0,63}$`, name):
		return nil, "must have a name of at most 64 letters, digits, - _ and ., starting with a letter or a digit, as it becomes part of a link"
	case t.Command != nil && t.Profile != "":
		return []string{"command"}, "does not go with profile: keep one of them"
	case t.Command != nil && checkCommand(t.Command) != "":
		return []string{"command"}, checkCommand(t.Command)
	}
	return nil, ""
}

// program converts the table to that of an MCP server, so that both share the code for command and env.
func (t connectorTable) program() mcpTable {
	return mcpTable{Command: t.Command, Env: t.Env, Enabled: t.Enabled}
}

func (t connectorTable) check(name string) (key []string, problem string) {
	switch {
	case name == "web":
		return nil, "has the guest chat's name: choose another, or see [guest]"
	case !matches(`^[A-Za-z0-9][\w-]{0,31}$`, name):
		return nil, "must have a name of at most 32 letters, digits, - and _, starting with a letter or a digit"
	case len(t.Command) == 0 && valueOr(t.Enabled, true):
		return nil, `needs a command, such as ["./connector.py"]`
	}
	return t.program().checkValues()
}

// WorkspaceVisitors returns the routes and connectors of the workspace's file,
// trusted or not. It returns none if the file has a mistake.
func (c *Config) WorkspaceVisitors() (map[string]Target, []Connector) {
	doc, err := c.parseWorkspace()
	if err != nil {
		return nil, nil
	}
	return doc.routes(), c.connectors(doc)
}

func (d document) routes() map[string]Target {
	routes := maps.Clone(d.Guest.Routes)
	for name, route := range routes {
		if route.Command == nil {
			routes[name] = Target{Profile: cmp.Or(route.Profile, defaultVisitorProfile)}
		}
	}
	return routes
}

func (c *Config) connectors(d document) []Connector {
	var all []Connector
	for _, name := range slices.Sorted(maps.Keys(d.Connectors)) {
		if table := d.Connectors[name]; valueOr(table.Enabled, true) {
			program := c.server(name, table.program())
			all = append(all, Connector{
				Name: name, Command: program.Command, Env: program.Env, Problem: program.Problem,
				Profile: cmp.Or(table.Profile, defaultVisitorProfile), Approvals: table.Approvals,
			})
		}
	}
	return all
}

// checkVisitorProfiles finds a route or a connector of d whose profile is neither
// built in nor one of the profiles in own.
func (d document) checkVisitorProfiles(own map[string]Profile) error {
	known := func(profile string) (key []string, problem string) {
		if _, ok := own[profile]; ok || slices.Contains([]string{"", "build", "reviewer", defaultVisitorProfile}, profile) {
			return nil, ""
		}
		return []string{"profile"}, "names no profile: use build, reviewer, guest or a [profiles.NAME] of your own"
	}
	if key, problem := checkEach("routes", d.Guest.Routes, func(t Target, _ string) ([]string, string) { return known(t.Profile) }); problem != "" {
		return d.errorAt(append([]string{"guest"}, key...), problem)
	}
	return d.errorAt(checkEach("connectors", d.Connectors, func(t connectorTable, _ string) ([]string, string) { return known(t.Profile) }))
}
