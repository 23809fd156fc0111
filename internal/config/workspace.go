package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// WorkspaceFile is a workspace's .agent/config.toml, as Load read it.
type WorkspaceFile struct {
	Path string
	// Text is what trust is given to. It comes from outside, and may hold anything.
	Text string
	// Trusted says that the user has trusted this very Text, so that it counts.
	Trusted bool
	// Changed says that the user has trusted another text.
	Changed bool
	// Unreadable says why there is no Text.
	Unreadable error
}

// enter reads the workspace's file, and parses it only if it is trusted.
func (c *Config) enter(workspace string) (err error) {
	if workspace == "" {
		return nil
	}
	c.state = stateFolder(c.DataDir, workspace)
	w := &WorkspaceFile{Path: filepath.Join(workspace, ".agent", fileName)}
	if dir, err := os.Stat(filepath.Dir(w.Path)); err == nil && !dir.IsDir() {
		return nil
	}
	stat, err := os.Stat(w.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if own, err := os.Stat(c.File); err == nil && os.SameFile(own, stat) {
		return nil // with AGENT_HOME=~/.agent, in the home folder
	}
	c.Workspace = w
	switch {
	case err != nil:
		w.Unreadable = withoutPath(err)
	case !stat.Mode().IsRegular(): // opening a pipe would wait for ever
		w.Unreadable = errors.New("it is not a regular file")
	case !within(workspace, w.Path): // to show it would put any file of the user's on the screen
		w.Unreadable = errors.New("it is a link out of the workspace")
	default:
		w.Text, w.Unreadable = readFile(w.Path)
	}
	trusted, _ := readFile(c.trustFile()) // what cannot be read gives no trust
	w.Trusted = w.Unreadable == nil && strings.TrimSpace(trusted) == digest(w.Text)
	if w.Changed = trusted != "" && !w.Trusted; w.Trusted {
		c.local, err = c.parseWorkspace()
		return err
	}
	return nil
}

func within(dir, path string) bool {
	dir, _ = filepath.EvalSymlinks(dir)
	path, _ = filepath.EvalSymlinks(path)
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

func (c *Config) parseWorkspace() (document, error) {
	doc, err := parse(c.Workspace.Path, c.Workspace.Text)
	if err != nil {
		return doc, err
	}
	personal := "decides who can reach your sessions, so it belongs in " + c.File
	if doc.Companion.Token != "" {
		return doc, doc.fault([]string{"companion", "token"}, personal)
	}
	if len(doc.Companion.Hosts) > 0 {
		return doc, doc.fault([]string{"companion", "hosts"}, personal)
	}
	if err := doc.checkAnswerers(union(c.user.Profiles, doc.Profiles)); err != nil {
		return doc, err
	}
	return doc, doc.fault(checkEach("providers", doc.Providers, c.checkBorrowedKey))
}

// checkBorrowedKey keeps a workspace from sending a provider's key, a secret header
// or a cloud's sign-in anywhere else.
func (c *Config) checkBorrowedKey(table providerTable, name string) (key []string, problem string) {
	if table.Cloud != "" {
		return []string{"cloud"}, "decides where your sign-in to a cloud is sent, so it belongs in " + c.File
	}
	own := c.usersProvider(name)
	url, hasURL := baseURL(table.BaseURL)
	moved := hasURL && url != own.URL
	borrowed := func(variable string) bool {
		if variable == "" || variable == providerNamed(cloudProviders, CloudAt(url)).KeyEnv { // A cloud's key may go to that cloud.
			return false
		}
		if !moved && (variable == own.KeyEnv || slices.Contains(c.user.Providers[name].headerVariables(), variable)) {
			return false
		}
		names := keyVariables(c.user)
		for _, users := range c.user.Providers {
			names = append(names, users.headerVariables()...)
		}
		return hasVariable(names, variable)
	}
	if borrowed(table.KeyEnv) {
		return []string{"key_env"}, "names a key that is meant for another address: use another variable, or leave it out and run `agent login " + name + "`"
	}
	if slices.ContainsFunc(table.headerVariables(), borrowed) {
		return []string{"headers"}, "names a variable that is meant for another address: use another variable"
	}
	return nil, ""
}

func (c *Config) trustFile() string { return filepath.Join(c.state, "trusted") }

// CheckWorkspace reports what keeps the workspace's file from being trusted, and
// returns the parts of it that only the policy can check.
func (c *Config) CheckWorkspace() (Permissions, map[string]Profile, error) {
	if err := c.Workspace.Unreadable; err != nil {
		return Permissions{}, nil, fmt.Errorf("cannot read the config %s: %w", c.Workspace.Path, err)
	}
	doc, err := c.parseWorkspace()
	return doc.Permissions, doc.Profiles, err
}

// Trust makes c.Workspace.Text count from the next Load. A text with a mistake
// is refused, as it would stop every command.
func (c *Config) Trust() error {
	if _, _, err := c.CheckWorkspace(); err != nil {
		return err
	}
	return Save(c.trustFile(), digest(c.Workspace.Text)+"\n")
}

// Revoke takes a workspace's trust back, and reports whether it had any. It
// needs no Config, so it works when a file keeps that from loading.
func Revoke(getenv func(string) string, workspace string) (bool, error) {
	_, dataDir := folders(getenv)
	return remove((&Config{state: stateFolder(dataDir, workspace)}).trustFile())
}

func stateFolder(dataDir, workspace string) string {
	return filepath.Join(dataDir, "settings", digest(workspace)[:32])
}
