package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Modes are the values of the key mode and of --mode.
var Modes = []string{"ask", "accept-edits", "plan", "auto"}

// CleanMode returns a mode's name as Modes spells it. It also takes the journal's spelling, accept_edits.
func CleanMode(name string) string { return strings.ReplaceAll(keyword(name), "_", "-") }

// CheckMode refuses a name that is neither empty nor one of Modes.
func CheckMode(name string) error {
	if name != "" && !slices.Contains(Modes, name) {
		return errors.New("must be one of " + strings.Join(Modes, ", "))
	}
	return nil
}

// sandboxTable is the shape of [sandbox].
type sandboxTable struct {
	Writable []string `toml:"writable"`
}

func (t sandboxTable) check() (key, problem string) {
	for _, folder := range t.Writable {
		if strings.TrimSpace(folder) == "" || strings.HasPrefix(folder, "~") && !startsAtHome(folder) {
			return "writable", `must hold folders, such as "~/.cache/bazel"`
		}
	}
	return "", ""
}

func startsAtHome(path string) bool { return path == "~" || strings.HasPrefix(path, "~/") }

// Writable returns the absolute paths of the folders that sandboxed commands may change besides the workspace.
// They need not exist. A relative path in the config starts at workspace.
func (c *Config) Writable(workspace string) (folders []string) {
	for _, folder := range c.merged.Sandbox.Writable {
		switch {
		case startsAtHome(folder):
			home := c.getenv("HOME")
			if home == "" {
				home, _ = os.UserHomeDir()
			}
			folder = home + folder[1:]
			if home == "" {
				continue
			}
		case !filepath.IsAbs(folder):
			folder = filepath.Join(workspace, folder)
		}
		folders = append(folders, filepath.Clean(folder))
	}
	return folders
}

func (c *Config) modeFile() string { return filepath.Join(c.stateDir, "mode") }

// RememberedMode returns the one of Modes that RememberMode has saved for the workspace, or "".
func (c *Config) RememberedMode() string {
	if c.stateDir == "" {
		return ""
	}
	text, _ := readFile(c.modeFile()) // If the file cannot be read, no mode is remembered.
	name := CleanMode(text)
	if CheckMode(name) != nil {
		return ""
	}
	return name
}

// RememberMode saves the mode in which the workspace's new sessions start in a terminal. An empty name forgets it.
func (c *Config) RememberMode(name string) error {
	switch {
	case c.stateDir == "":
		return errors.New("a mode cannot be remembered here, as the workspace is temporary")
	case name == "":
		_, err := remove(c.modeFile())
		return err
	}
	return Save(c.modeFile(), CleanMode(name)+"\n")
}
