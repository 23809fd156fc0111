package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"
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
	if c.Inherit != nil {
		return nil
	}
	for _, agent := range []string{Claude, Codex} {
		if stat, err := os.Stat(c.AgentFolder(agent)); err == nil && stat.IsDir() {
			agents = append(agents, agent)
		}
	}
	return agents
}

// inheritFile holds the answer given at the first run. It is a file of its own, because the first release
// would refuse the key in first-run.toml.
func (c *Config) inheritFile() string { return filepath.Join(c.DataDir, "settings", "inherit.toml") }

// readInherit leaves Inherit nil if neither the user's file nor the first run has set it.
func (c *Config) readInherit() {
	c.Inherit = c.user.Inherit
	if c.Inherit != nil {
		return
	}
	if answer, err := readDocument(c.inheritFile()); err == nil { // With a damaged answer, nothing is inherited.
		c.Inherit = answer.Inherit
	}
}

// RememberInherit stores the answer given at the first run, which may be to inherit nothing. It applies from the next Load.
func (c *Config) RememberInherit(agents []string) error {
	text, err := toml.Marshal(map[string][]string{"inherit": append([]string{}, agents...)})
	if err != nil {
		return err
	}
	return Save(c.inheritFile(), "# Chosen at the first run. config.toml beats this file.\n"+string(text))
}
