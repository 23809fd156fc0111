package config

import (
	"path/filepath"
	"slices"

	"github.com/adrg/xdg"
)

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
