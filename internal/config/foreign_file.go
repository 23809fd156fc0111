package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"agent/internal/foreign"
	"agent/internal/setup"
)

const (
	sharedSettings = "settings.json"
	localSettings  = "settings.local.json"
	projectServers = ".mcp.json"
	// maxStateSize is the limit for ~/.claude.json, in which Claude Code keeps its history too.
	maxStateSize = 64 << 20
)

// foreignFile is a settings or MCP file of another agent.
type foreignFile struct {
	report setup.File
	// project is the folder that the file sets up. It is empty for an inherited file, which needs no trust.
	project  string
	settings foreign.Settings
	allow    []translation
	hooks    []Hook
	servers  []foreign.Server
	// localServers, in ~/.claude.json, are for this project alone. They beat those of the project's files.
	localServers []foreign.Server
	// applies says that what the file grants or runs is in force.
	applies bool
}

// readForeignFiles reads the project's files, the nearest first, and then the inherited ones.
func (c *Config) readForeignFiles() {
	claude, codex := c.AgentFolder(Claude), c.AgentFolder(Codex)
	main := mainCheckout(c.foreign.root)
	for _, dir := range c.projectFolders() {
		// In a worktree that this agent made, the files are those of the checkout that it came from.
		relative, _ := filepath.Rel(c.foreign.workspace, dir) // Both are absolute.
		project := filepath.Join(c.foreign.worksIn, relative)
		c.readSettings(filepath.Join(dir, ".claude", localSettings), project)
		if dir == c.foreign.root && main != "" { // Git does not copy this untracked file into a worktree.
			c.readSettings(filepath.Join(main, ".claude", localSettings), project)
		}
		if folder := filepath.Join(dir, ".claude"); !sameFile(folder, claude) {
			c.readSettings(filepath.Join(folder, sharedSettings), project)
		}
		for _, name := range []string{projectServers, ".cursor/mcp.json", ".vscode/mcp.json"} {
			c.readServers(filepath.Join(dir, name), project, foreign.ParseServers)
		}
	}
	if len(c.Inherit) > 0 && c.Home() != "" {
		c.foreign.guarded = append(c.foreign.guarded, filepath.Join(c.Home(), ".agents"))
	}
	for _, agent := range c.Inherit {
		for _, name := range []string{"commands", "skills", "agents", "rules", "hooks", "prompts", "CLAUDE.md", "AGENTS.md", "AGENTS.override.md"} {
			if folder := c.AgentFolder(agent); folder != "" {
				c.foreign.guarded = append(c.foreign.guarded, filepath.Join(folder, name))
			}
		}
	}
	if c.Inherits(Claude) && claude != "" {
		c.readSettings(filepath.Join(claude, sharedSettings), "")
		c.readClaudeState(slices.Compact(append(c.projectFolders(), cmp.Or(main, c.foreign.root))))
	}
	if c.Inherits(Codex) && codex != "" {
		c.readServers(filepath.Join(codex, fileName), "", foreign.ParseCodexConfig)
	}
}

// projectFolders returns the workspace and each folder above it, up to the top of its repository.
func (c *Config) projectFolders() []string {
	dir := c.foreign.workspace
	dirs := []string{dir}
	for dir != c.foreign.root {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// repositoryRoot returns the top of the repository that holds workspace, or else workspace.
func repositoryRoot(workspace string) string {
	for dir := workspace; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return workspace
		}
	}
}

// mainCheckout returns the repository's first checkout if root is a linked worktree, and otherwise "".
func mainCheckout(root string) string {
	text, _ := readRegular(filepath.Join(root, ".git"), maxFileSize) // In the first checkout it is a folder.
	gitDir, linked := strings.CutPrefix(text, "gitdir:")
	gitDir = strings.TrimSpace(gitDir)
	if !filepath.IsAbs(gitDir) {
		gitDir = filepath.Join(root, gitDir)
	}
	worktrees := filepath.Dir(filepath.Clean(gitDir))
	main, isUsual := strings.CutSuffix(worktrees, string(filepath.Separator)+filepath.Join(".git", "worktrees"))
	if !linked || !isUsual || main == root {
		return ""
	}
	return main
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a) // SameFile is false for nil.
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

func readRegular(path string, limit int64) (string, error) {
	stat, err := os.Stat(path)
	if err != nil {
		return "", withoutPath(err)
	}
	if !stat.Mode().IsRegular() { // Opening a pipe would block for ever.
		return "", errors.New("it is not a regular file")
	}
	f, err := os.Open(path)
	if err != nil {
		return "", withoutPath(err)
	}
	defer f.Close()
	text, err := ReadText(f, limit)
	if errors.Is(err, ErrTooLong) {
		return "", fmt.Errorf("it is over %d MiB", limit>>20)
	}
	return text, withoutPath(err)
}

// readForeign adds a file, if it exists, and has parse fill it in. A file that cannot be read or parsed is reported.
func (c *Config) readForeign(path, project string, limit int64, parse func(file *foreignFile, text string) error) {
	text, err := readRegular(path, limit)
	missing := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	if !missing || project == "" { // A project's files are guarded by their names too.
		c.foreign.guarded = append(c.foreign.guarded, path)
	}
	if missing {
		return
	}
	file := &foreignFile{report: setup.File{Path: path}, project: project}
	c.foreign.files = append(c.foreign.files, file)
	isSettings := strings.HasPrefix(filepath.Base(path), "settings")
	if err == nil || isSettings && errors.Is(err, ErrNotUTF8) { // One stray byte must not cost the deny rules.
		if err != nil {
			file.report.Warn("a rule with a letter that cannot be read", err.Error())
		}
		err = parse(file, text)
	}
	switch {
	case err != nil && isSettings:
		file.report.Warn("", err.Error()+", so no deny rule in the file holds")
	case err != nil:
		file.report.Warn("", err.Error())
	}
}

func (c *Config) readSettings(path, project string) {
	c.readForeign(path, project, maxFileSize, func(file *foreignFile, text string) (err error) {
		file.settings, err = foreign.ParseSettings(text, &file.report)
		hooks, skipped := ParseClaudeHooks(path, file.settings.Hooks)
		file.hooks = hooks
		for _, hook := range skipped {
			file.report.Unused = append(file.report.Unused, setup.Unused{What: hook.Name, Why: hook.Reason, Warn: hook.Broken})
		}
		return err
	})
}

func (c *Config) readServers(path, project string, parse func(string, *setup.File) ([]foreign.Server, error)) {
	c.readForeign(path, project, maxFileSize, func(file *foreignFile, text string) (err error) {
		if filepath.Ext(path) == ".toml" && countKeys(text) > maxKeys {
			return fmt.Errorf("it has over %d keys", maxKeys)
		}
		file.servers, err = parse(text, &file.report)
		return err
	})
}

// claudeStateFile returns the path of the file in which Claude Code keeps the user's MCP servers.
func (c *Config) claudeStateFile() string {
	if filepath.IsAbs(c.env("CLAUDE_CONFIG_DIR")) {
		return filepath.Join(c.AgentFolder(Claude), ".claude.json")
	}
	return filepath.Join(c.Home(), ".claude.json")
}

func (c *Config) readClaudeState(projects []string) {
	for i, folder := range projects {
		projects[i] = filepath.ToSlash(folder)
	}
	c.readForeign(c.claudeStateFile(), "", maxStateSize, func(file *foreignFile, text string) (err error) {
		file.localServers, file.servers, file.settings.DisabledServers, err = foreign.ParseClaudeState(text, projects, &file.report)
		return err
	})
}
