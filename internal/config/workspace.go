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
	// Text is the file's content. It may come from anyone, so it is not safe to print.
	Text string
	// Trusted says that the user has trusted exactly this Text. Only then does the file apply.
	Trusted bool
	// Changed says that the user has trusted an earlier version of the file.
	Changed bool
	// Unreadable says why there is no Text.
	Unreadable error
}

// readWorkspaceFile reads the workspace's file, and parses it only if it is trusted.
func (c *Config) readWorkspaceFile(workspace string) (err error) {
	if workspace == "" {
		return nil
	}
	c.stateDir = stateFolder(c.DataDir, workspace)
	w := &WorkspaceFile{Path: filepath.Join(workspace, ".agent", fileName)}
	if dir, err := os.Stat(filepath.Dir(w.Path)); err == nil && !dir.IsDir() {
		return nil
	}
	stat, err := os.Stat(w.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if own, err := os.Stat(c.File); err == nil && os.SameFile(own, stat) {
		return nil // This is the user's own file, as happens in the home folder with AGENT_HOME=~/.agent.
	}
	c.Workspace = w
	switch {
	case err != nil:
		w.Unreadable = withoutPath(err)
	case !stat.Mode().IsRegular(): // Opening a pipe would block for ever.
		w.Unreadable = errors.New("it is not a regular file")
	case !within(workspace, w.Path): // Showing the file could put any of the user's files on the screen.
		w.Unreadable = errors.New("it is a link out of the workspace")
	default:
		w.Text, w.Unreadable = readFile(w.Path)
	}
	trusted, _ := readFile(c.trustFile()) // If the record cannot be read, the file is not trusted.
	w.Trusted = w.Unreadable == nil && strings.TrimSpace(trusted) == digest(w.Text)
	w.Changed = trusted != "" && !w.Trusted
	if w.Trusted {
		c.workspace, err = c.parseWorkspace()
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
	if doc.Inherit != nil {
		return doc, doc.errorAt([]string{"inherit"}, "decides what is read from your home folder, so it belongs in "+c.File)
	}
	personal := "decides who can reach your sessions, so it belongs in " + c.File
	if doc.Companion.Token != "" {
		return doc, doc.errorAt([]string{"companion", "token"}, personal)
	}
	if len(doc.Companion.Hosts) > 0 {
		return doc, doc.errorAt([]string{"companion", "hosts"}, personal)
	}
	if err := doc.checkVisitorProfiles(union(c.user.Profiles, doc.Profiles)); err != nil {
		return doc, err
	}
	return doc, doc.errorAt(checkEach("providers", doc.Providers, c.checkBorrowedKey))
}

// checkBorrowedKey keeps a workspace from sending a provider's key, a secret header
// or a cloud's sign-in to an address that the user did not set it up for.
func (c *Config) checkBorrowedKey(table providerTable, name string) (key []string, problem string) {
	if table.Cloud != "" {
		return []string{"cloud"}, "decides where your sign-in to a cloud is sent, so it belongs in " + c.File
	}
	own := c.userProvider(name)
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

func (c *Config) trustFile() string { return filepath.Join(c.stateDir, "trusted") }

// CheckWorkspace reports what keeps the workspace's file from being trusted, and
// returns the parts of it that only the policy can check.
func (c *Config) CheckWorkspace() (Permissions, map[string]Profile, error) {
	if err := c.Workspace.Unreadable; err != nil {
		return Permissions{}, nil, fmt.Errorf("cannot read the config %s: %w", c.Workspace.Path, err)
	}
	doc, err := c.parseWorkspace()
	return doc.Permissions, doc.Profiles, err
}

// Trust makes the workspace's file and the grants in Setup apply from the next Load, for as long as they stay
// the same. A workspace's file with a mistake is refused, because every command would then fail.
func (c *Config) Trust() error {
	if c.Workspace == nil {
		return c.trustSetup()
	}
	if _, _, err := c.CheckWorkspace(); err != nil {
		return err
	}
	return errors.Join(Save(c.trustFile(), digest(c.Workspace.Text)+"\n"), c.trustSetup())
}

// Revoke takes a workspace's trust back, and reports whether it had any. It
// needs no Config, so it works even when a mistake in a file makes Load fail.
func Revoke(getenv func(string) string, workspace string) (bool, error) {
	_, dataDir := folders(getenv)
	hadConfig, err := remove((&Config{stateDir: stateFolder(dataDir, workspace)}).trustFile())
	hadSetup, setupErr := revokeSetup(dataDir, workspace)
	return hadConfig || hadSetup, errors.Join(err, setupErr)
}

func stateFolder(dataDir, workspace string) string {
	return filepath.Join(dataDir, "settings", digest(workspace)[:32])
}
