// Package config reads the settings, and turns a model's name into the endpoint
// that serves it.
//
// Settings come from four places. From the highest precedence to the lowest, they are
// the environment, the workspace's file if it is trusted, the user's file, and the
// choice saved at the first run. A file is read strictly: an unknown key or an unusable
// value is an error that names the file, the line and the key, so a typo never falls
// back to a default.
//
// Other agents' settings and MCP files add to these. They are read leniently, in the files foreign*.go.
//
// The package never writes to the user's or the workspace's file. Keys, trust and saved
// rules are in the data folder, one file each, so that writers need no lock.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/adrg/xdg"

	"agent/internal/setup"
)

// Config is the user's settings.
type Config struct {
	// File is the absolute path of config.toml, which need not exist.
	File string
	// DataDir is the absolute path of the folder for sessions, which need not exist.
	DataDir string
	// Model is the default PROVIDER/MODEL, and empty when none is set.
	Model string
	// Effort is the default effort, one of Efforts, and empty when none is set.
	Effort string
	// Mode is the default mode, one of Modes, and empty when none is set.
	Mode string
	// Permissions are the rules in all the files that apply. Saved returns those that approvals have added.
	Permissions Permissions
	Companion   Companion
	Terminal    Terminal
	// Profile names the default profile, and is empty when none is set.
	Profile string
	// Profiles are the user's own, by name.
	Profiles map[string]Profile
	// MCP lists the enabled servers, sorted by name.
	MCP []MCPServer
	// Routes are the guest chat's routes, by name.
	Routes map[string]Target
	// Connectors lists the enabled connectors, sorted by name.
	Connectors []Connector
	// Hooks are those of every file that applies.
	Hooks []Hook

	// Inherit names the agents, of Claude and Codex, whose set-up in the home folder is read too.
	Inherit []string
	// Found reports on the other agents' settings and MCP files.
	Found []setup.File
	// Setup lists those of the workspace that grant or run something, trusted or not.
	Setup []SetupFile
	// AddDirs are the folders that those files add to the workspace. They are absolute, with their links resolved.
	AddDirs []string
	// Env holds the variables that those files set for commands, as NAME=VALUE.
	Env []string
	// WithheldTools are the tools that those files keep from the model.
	WithheldTools []string

	// Workspace is the workspace's own file, and nil when there is none.
	Workspace *WorkspaceFile

	// merged is firstRun, overridden by user, overridden by workspace. That last one is empty unless it is trusted.
	firstRun, user, workspace, merged document
	// stateDir holds the workspace's trust and saved rules. It is empty if there is no workspace.
	stateDir string
	getenv   func(string) string
	vault    *vault
	added    added
	foreign  foreignSetup
	// editorSecrets are the keys among the values of the editor's MCP servers.
	editorSecrets []string
}

// Permissions holds the user's rules, as written.
type Permissions struct {
	Allow []string `toml:"allow"`
	Deny  []string `toml:"deny"`
	// Ask names calls that need approval, whatever allows them.
	Ask []string `toml:"ask"`
}

// Companion holds the settings of the browser companion.
type Companion struct {
	// Start opens the port as soon as the TUI starts.
	Start bool `toml:"start"`
	// Port is 0 for any free port.
	Port int `toml:"port"`
	// Token is empty for a random token in each process.
	Token string `toml:"token"`
	// Hosts are the names, besides loopback's, that a request's Host may have.
	Hosts []string `toml:"hosts"`
}

// The ways to notify the user that the agent needs attention.
const (
	NotifyBell    = "bell"
	NotifyDesktop = "desktop"
	NotifyOff     = "off"
)

// Terminal holds the settings of the TUI.
type Terminal struct {
	// Mouse, if false, leaves the mouse to the terminal's own selection. It is nil when not set.
	Mouse *bool `toml:"mouse"`
	// Notify is empty for NotifyBell.
	Notify string `toml:"notify"`
}

// Load reads the settings that apply in workspace, which is a resolved path, or
// empty for none.
func Load(getenv func(string) string, workspace string) (*Config, error) {
	return LoadFor(getenv, workspace, workspace)
}

// LoadFor reads the settings of workspace for use in worksIn, which is the same folder in a worktree.
func LoadFor(getenv func(string) string, workspace, worksIn string) (c *Config, err error) {
	c = &Config{getenv: getenv, vault: newVault(getenv)}
	c.File, c.DataDir = folders(getenv)
	c.user, err = readDocument(c.File)
	if err != nil {
		return nil, err
	}
	c.firstRun, err = readDocument(c.firstRunFile())
	if err != nil {
		return nil, err
	}
	if err := c.readWorkspaceFile(workspace); err != nil {
		return nil, err
	}
	c.merged = c.workspace.over(c.user.over(c.firstRun))
	c.readInherit()
	c.Model = cmp.Or(c.env("AGENT_MODEL"), c.merged.Model)
	c.Effort, c.Profile, c.Profiles = c.merged.Effort, c.merged.Profile, c.merged.Profiles
	c.Mode, c.Companion, c.Terminal = c.merged.Mode, c.merged.Companion, c.merged.Terminal
	if err := c.user.checkVisitorProfiles(c.Profiles); err != nil {
		return nil, err
	}
	c.MCP, c.Routes, c.Connectors = c.withAdded(c.servers()), c.merged.routes(), c.connectors(c.merged)
	c.Hooks = slices.Concat(c.user.hooks(), c.workspace.hooks())
	c.loadForeign(workspace, worksIn)
	c.collectRules()
	return c, nil
}

// Dir is the folder of the user's config, which need not exist.
func (c *Config) Dir() string { return filepath.Dir(c.File) }

// Origin names the variable or the file that decides a top-level key, and is
// empty when none does.
func (c *Config) Origin(key string) string {
	if key == "model" && c.env("AGENT_MODEL") != "" {
		return "AGENT_MODEL"
	}
	for _, doc := range []document{c.workspace, c.user, c.firstRun} {
		if doc.sets(key) {
			return doc.path
		}
	}
	return ""
}

// env returns a variable's value, without the spaces and line ends that a paste or a CRLF .env file leaves on it.
func (c *Config) env(name string) string {
	if name == "" {
		return ""
	}
	return strings.TrimSpace(c.getenv(name))
}

func readDocument(path string) (document, error) {
	text, err := readFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return document{}, fmt.Errorf("cannot read the config %s: %w", path, err)
	}
	return parse(path, text)
}

const (
	folderName = "agent"
	fileName   = "config.toml"
)

// folders returns the absolute paths of the config file and the data folder.
// AGENT_HOME puts both in one folder. Neither is created.
func folders(getenv func(string) string) (configFile, dataDir string) {
	if home := getenv("AGENT_HOME"); home != "" {
		home = absolute(home)
		return filepath.Join(home, fileName), home
	}
	// The XDG specification says to ignore a relative path.
	base := func(variable, platformDefault string) string {
		if dir := getenv(variable); filepath.IsAbs(dir) {
			return dir
		}
		return absolute(platformDefault)
	}
	return filepath.Join(base("XDG_CONFIG_HOME", xdg.ConfigHome), folderName, fileName),
		filepath.Join(base("XDG_DATA_HOME", xdg.DataHome), folderName)
}

// DataDir returns the folder that Config.DataDir names, without reading any file.
func DataDir(getenv func(string) string) string {
	_, dataDir := folders(getenv)
	return dataDir
}

// Folders returns the config and data folders, and those that a process without
// AGENT_HOME would use. They need not exist.
func (c *Config) Folders() []string {
	usualFile, usualData := folders(func(name string) string {
		if name == "AGENT_HOME" {
			return ""
		}
		return c.getenv(name)
	})
	all := []string{c.Dir(), c.DataDir, filepath.Dir(usualFile), usualData}
	slices.Sort(all)
	return slices.Compact(all)
}

// absolute returns path unchanged if the working folder is gone. Using the path
// then fails, with an error that names it.
func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}
