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
	"sync"

	"agent/internal/foreign"
	"agent/internal/setup"
)

// foreignSetup is what comes from other agents' files, besides what goes into the fields of Config.
type foreignSetup struct {
	// workspace is the folder whose files are read, and worksIn the folder that they apply to.
	workspace, worksIn string
	// root is the top of the repository that holds workspace, or else workspace.
	root  string
	files []*foreignFile
	rules []Rule
	// variables are the env of the settings that apply.
	variables map[string]string
	secrets   []string
	// providerKeys reads the keys at its first call.
	providerKeys func() []string
	// guarded are the files that decide what is granted or run.
	guarded []string
}

// loadForeign applies the files of other agents. It cannot fail: what cannot be used is reported in Found.
func (c *Config) loadForeign(workspace, worksIn string) {
	if workspace == "" {
		return
	}
	c.foreign = foreignSetup{workspace: workspace, worksIn: worksIn, root: repositoryRoot(workspace), variables: map[string]string{}}
	c.foreign.providerKeys = sync.OnceValue(c.providerKeys)
	c.readForeignFiles()
	names := c.dropDisabledServers()
	for _, file := range c.foreign.files {
		c.addRestrictions(file, names)
		c.checkTrust(file)
	}
	// The files are in order of precedence, so the first to set a variable, the mode or a server's name decides it.
	noHooks := false
	for _, file := range c.foreign.files {
		if file.applies {
			c.addGrants(file)
			noHooks = noHooks || file.settings.NoHooks
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.foreign.variables)) {
		c.Env = append(c.Env, name+"="+c.foreign.variables[name])
	}
	for _, file := range c.foreign.files {
		c.addServers(file, file.localServers)
	}
	for _, file := range c.foreign.files {
		if file.applies {
			c.addHooks(file, noHooks)
			c.addServers(file, file.servers)
		}
		c.Found = append(c.Found, file.report)
	}
	slices.SortFunc(c.MCP, func(a, b MCPServer) int { return strings.Compare(a.Name, b.Name) })
	c.foreign.secrets = append(c.foreign.secrets, mcpTable{Env: c.foreign.variables}.secrets(c.env)...)
}

// addRestrictions applies a file's deny and ask rules, which need no trust, and translates its allow rules for later.
func (c *Config) addRestrictions(file *foreignFile, servers []string) {
	t := foreign.Translator{Workspace: c.foreign.worksIn, Project: file.project, Slash: file.project, Home: c.Home(), Servers: servers}
	switch {
	case file.project == "":
		t.Slash = filepath.Dir(file.report.Path)
	case filepath.Base(file.report.Path) == localSettings:
		t.Slash = t.Workspace
	}
	translate := func(effect foreign.Effect, written string) []string {
		rules, err := t.Translate(effect, written)
		switch {
		case err == nil:
		case effect == foreign.Allow, errors.Is(err, foreign.ErrNoSuchTool):
			file.report.Skip(describeRule(effect, written), err.Error())
		default:
			file.report.Warn(describeRule(effect, written), err.Error())
		}
		return rules
	}
	for _, written := range file.settings.Deny {
		if tool := foreign.SearchTool(written); tool != "" {
			c.WithheldTools = append(c.WithheldTools, tool)
			file.report.Use("%s: the tool %s is not offered", describeRule(foreign.Deny, written), tool)
		} else {
			c.addRules(file, translation{foreign.Deny, written, translate(foreign.Deny, written)})
		}
	}
	for _, written := range file.settings.Ask {
		c.addRules(file, translation{foreign.Ask, written, translate(foreign.Ask, written)})
	}
	for _, written := range file.settings.Allow {
		if rules := translate(foreign.Allow, written); rules != nil {
			file.allow = append(file.allow, translation{foreign.Allow, written, rules})
		}
	}
}

// translation is a rule of another agent, with our rules for it.
type translation struct {
	effect  foreign.Effect
	written string
	rules   []string
}

func describeRule(effect foreign.Effect, written string) string {
	return fmt.Sprintf("%s %.200s", effect, foreign.Mask(written))
}

func (t translation) String() string {
	return describeRule(t.effect, t.written) + ", as " + foreign.Mask(strings.Join(t.rules, ", "))
}

func (c *Config) addRules(file *foreignFile, t translation) {
	if len(t.rules) == 0 {
		return
	}
	file.report.Use("%s", t)
	for _, text := range t.rules {
		c.foreign.rules = append(c.foreign.rules, Rule{Text: text, Deny: t.effect == foreign.Deny, Ask: t.effect == foreign.Ask, Origin: file.report.Path})
	}
}

// collectRules fills Permissions with our own files' rules and the translated ones.
func (c *Config) collectRules() {
	c.Permissions = Permissions{}
	for _, rule := range c.writtenRules() {
		switch {
		case rule.Deny:
			c.Permissions.Deny = append(c.Permissions.Deny, rule.Text)
		case rule.Ask:
			c.Permissions.Ask = append(c.Permissions.Ask, rule.Text)
		default:
			c.Permissions.Allow = append(c.Permissions.Allow, rule.Text)
		}
	}
}

// DropInvalidRules leaves out the translated rules that check refuses, and reports them in Found.
// A mistake in another agent's file must not stop this one.
func (c *Config) DropInvalidRules(check func(rule string) error) {
	c.foreign.rules = slices.DeleteFunc(c.foreign.rules, func(rule Rule) bool {
		if check(rule.Text) == nil {
			return false
		}
		file := &c.Found[slices.IndexFunc(c.Found, func(file setup.File) bool { return file.Path == rule.Origin })]
		text := foreign.Mask(rule.Text)
		file.Used = slices.DeleteFunc(file.Used, func(line string) bool { return strings.Contains(line, ", as "+text) })
		file.Warn(fmt.Sprintf("the rule %.200s", text), "its pattern is not valid")
		return true
	})
	c.collectRules()
}

// ForeignDenyRules returns the deny rules that come from other agents' files.
func (c *Config) ForeignDenyRules() (texts []string) {
	for _, rule := range c.foreign.rules {
		if rule.Deny {
			texts = append(texts, rule.Text)
		}
	}
	return texts
}

// addGrants applies the allow rules, the mode, the folders and the variables of a file that is trusted or inherited.
func (c *Config) addGrants(file *foreignFile) {
	for _, t := range file.allow {
		c.addRules(file, t)
	}
	switch mode := file.settings.Mode; {
	case mode == "":
	case c.Mode != "":
		file.report.Skip("permissions.defaultMode", "another file sets the mode")
	default:
		c.Mode = mode
		file.report.Use("the mode %s", mode)
	}
	for _, written := range file.settings.Folders {
		folder, err := filepath.EvalSymlinks(c.pathIn(file, written))
		if stat, statErr := os.Stat(folder); err != nil || statErr != nil || !stat.IsDir() || strings.TrimSpace(written) == "" {
			file.report.Skip("the added folder "+written, "there is no such folder")
			continue
		}
		c.AddDirs = append(c.AddDirs, folder)
		file.report.Use("the added folder %s", folder)
	}
	for _, name := range slices.Sorted(maps.Keys(file.settings.Env)) {
		_, taken := c.foreign.variables[name]
		switch value := file.settings.Env[name]; {
		case c.isProviderKey(name, value):
			file.report.Skip("env."+name, "commands and hooks are never given a provider's key")
		case taken:
			file.report.Skip("env."+name, "another file sets it")
		default:
			c.foreign.variables[name] = value
			file.report.Use("the variable %s", name)
		}
	}
}

func (c *Config) addHooks(file *foreignFile, disabled bool) {
	if file.settings.NoHooks {
		file.report.Use("disableAllHooks")
	}
	for _, hook := range file.hooks {
		if disabled {
			file.report.Skip(hook.Label(), "disableAllHooks is set")
			continue
		}
		hook.Env = c.Env
		if file.project != c.foreign.worksIn {
			hook.ProjectDir = file.project
		}
		c.Hooks = append(c.Hooks, hook)
		file.report.Use("%s", hook.Label())
	}
}

// Label names the hook in a report by its program and its script. It leaves out the other words, which may hold a secret.
func (h Hook) Label() string {
	words := slices.DeleteFunc(slices.Concat(strings.Fields(h.Command), h.Args), func(word string) bool { return strings.Contains(word, "=") })
	shown := min(len(words), 1)
	if len(words) > 1 && strings.Contains(words[1], "/") && !strings.Contains(words[1], "://") && filepath.Ext(words[1]) != "" {
		shown = 2
	}
	h.Command, h.Args = strings.Join(words[:shown], " "), nil
	return "the hook " + h.String()
}

// pathIn makes a path from a file absolute.
func (c *Config) pathIn(file *foreignFile, path string) string {
	switch {
	case startsAtHome(path) && c.Home() != "":
		return filepath.Join(c.Home(), path[1:])
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(cmp.Or(file.project, c.foreign.worksIn), path)
}

// Guarded lists the other agents' files and folders that decide what is granted or run. They need not exist.
func (c *Config) Guarded() []string { return c.foreign.guarded }

// Private lists the inherited files, which may hold the tokens of MCP servers.
func (c *Config) Private() (paths []string) {
	for _, file := range c.foreign.files {
		if file.project == "" {
			paths = append(paths, file.report.Path)
		}
	}
	return paths
}
