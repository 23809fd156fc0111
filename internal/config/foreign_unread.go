package config

import (
	"os"
	"path/filepath"
	"strings"

	"agent/internal/setup"
)

// Unread reports the set-up files of other agents and editors that exist here, and that this agent does not read.
func (c *Config) Unread() (files []setup.File) {
	if c.foreign.workspace == "" {
		return nil
	}
	add := func(dir, names, why string) {
		for name := range strings.FieldsSeq(names) {
			path := filepath.Join(dir, name)
			if _, err := os.Stat(path); err == nil && dir != "" {
				files = append(files, setup.File{Path: path, Unused: []setup.Unused{{Why: why}}})
			}
		}
	}
	const (
		instructions = "agent does not read it: put its instructions in AGENTS.md"
		config       = "agent does not read it: its MCP servers, permissions and hooks belong in config.toml, and a deny rule in it does not hold"
		ignored      = "agent does not read it: to keep files from the model, add deny rules such as read(secrets/**)"
		commands     = "agent does not read it: put commands in .claude/commands, and agents in .claude/agents"
	)
	for _, dir := range c.projectFolders() {
		if dir == c.Home() {
			continue
		}
		add(dir, ".cursorrules .cursor/rules .windsurfrules .windsurf/rules .clinerules GEMINI.md .github/copilot-instructions.md .github/instructions", instructions)
		add(dir, "opencode.json opencode.jsonc .codex/config.toml .codex/rules .codex/hooks.json .gemini/settings.json .cursor/cli.json .cursor/hooks.json", config)
		add(dir, ".cursorignore .claudeignore .aiderignore .geminiignore", ignored)
		add(dir, ".opencode .cursor/commands .github/prompts", commands)
		add(dir, ".claude/output-styles .claude-plugin", "agent has no plugins or output styles")
		if dir != c.foreign.workspace {
			add(dir, ".agent/"+fileName, "it applies only when agent starts in "+dir)
		}
	}
	for _, agent := range []string{Claude, Codex} {
		if !c.Inherits(agent) {
			add(c.AgentFolder(agent), ".", `it is not inherited: list "`+agent+`" in the key inherit of `+c.File)
		}
	}
	if len(c.Inherit) == 0 {
		add(c.Home(), ".agents", "it is read only if the key inherit is set in "+c.File)
	}
	if c.Inherits(Claude) {
		add(c.AgentFolder(Claude), "plugins output-styles", "agent has no plugins or output styles")
	} else if c.Home() != "" {
		add(filepath.Dir(c.claudeStateFile()), ".claude.json", `it is not inherited: list "claude" in the key inherit of `+c.File)
	}
	if c.Inherits(Codex) {
		add(c.AgentFolder(Codex), "rules hooks.json", config)
	}
	add(c.Home(), ".cursor/mcp.json .config/opencode .gemini/settings.json", config)
	add("/etc/claude-code", "managed-settings.json", config)
	add("/Library/Application Support/ClaudeCode", "managed-settings.json", config)
	return files
}
