package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
)

// The agents whose set-up in the home folder the key inherit can name.
const (
	Claude = "claude"
	Codex  = "codex"
)

func checkInherit(names []string) (problem string) {
	if slices.ContainsFunc(names, func(name string) bool { return name != Claude && name != Codex }) {
		return `must list "claude", "codex" or both`
	}
	return ""
}

// Inherits reports whether the set-up that Claude or Codex keeps in the home folder is read.
func (c *Config) Inherits(agent string) bool { return slices.Contains(c.Inherit, agent) }

// Home returns the user's home folder, or "" if the environment names none.
func (c *Config) Home() string {
	if home := cmp.Or(c.getenv("HOME"), c.getenv("USERPROFILE")); filepath.IsAbs(home) {
		return filepath.Clean(home)
	}
	return ""
}

// AgentFolder returns the folder in which Claude or Codex keeps the user's set-up, inherited or not.
// It need not exist, and is "" if there is no home folder.
func (c *Config) AgentFolder(agent string) string {
	variable := map[string]string{Claude: "CLAUDE_CONFIG_DIR", Codex: "CODEX_HOME"}[agent]
	if dir := c.env(variable); filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	if c.Home() == "" {
		return ""
	}
	return filepath.Join(c.Home(), "."+agent)
}

// Inheritable lists the agents that have a set-up in the home folder, unless the user has already set inherit.
func (c *Config) Inheritable() (agents []string) {
	if c.user.Inherit != nil || c.firstRun.Inherit != nil {
		return nil
	}
	for _, agent := range []string{Claude, Codex} {
		if stat, err := os.Stat(c.AgentFolder(agent)); err == nil && stat.IsDir() {
			agents = append(agents, agent)
		}
	}
	return agents
}
