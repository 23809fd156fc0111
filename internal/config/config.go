// Package config reads the user's config.toml and the environment, and turns a
// model's name into the endpoint that serves it.
//
// The environment beats the file. The file is read strictly: a key that is
// unknown, or whose value cannot be used, is an error of one line that names
// the file, the line and the key, so a default never stands in for a typo.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

const maxFileSize = 1 << 20

// Config is the user's settings.
type Config struct {
	// File is the absolute path of config.toml, which need not exist.
	File string
	// DataDir is the absolute path of the folder for sessions, which need not exist.
	DataDir string
	// Model is the default PROVIDER/MODEL, and empty when none is set.
	Model       string
	Permissions Permissions
	Companion   Companion
	// Profile names the default profile, and is empty when none is set.
	Profile string
	// Profiles are the user's own, by name.
	Profiles map[string]Profile
	// MCP lists the enabled servers, by name.
	MCP []MCPServer

	file   document
	getenv func(string) string
}

// Permissions holds the user's rules, as written.
type Permissions struct {
	Allow []string `toml:"allow"`
	Deny  []string `toml:"deny"`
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

// Load reads the user's config file, if there is one.
func Load(getenv func(string) string) (*Config, error) {
	c := &Config{getenv: getenv}
	c.File, c.DataDir = Folders(getenv)
	text, err := readFile(c.File)
	if err != nil {
		return nil, fmt.Errorf("cannot read the config %s: %w", c.File, err)
	}
	if c.file, err = parse(c.File, text); err != nil {
		return nil, err
	}
	c.Model = cmp.Or(c.env("AGENT_MODEL"), c.file.Model)
	c.Permissions = c.file.Permissions
	c.Companion = c.file.Companion
	return c, nil
}

// env drops the space and line ends that a paste or a CRLF .env file leaves on a value.
func (c *Config) env(name string) string {
	if name == "" {
		return ""
	}
	return strings.TrimSpace(c.getenv(name))
}

func readFile(path string) (string, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", withoutPath(err)
	}
	defer f.Close()
	text, err := ReadText(f, maxFileSize)
	if errors.Is(err, ErrTooLong) {
		return "", errors.New("it is over 1 MiB")
	}
	return text, withoutPath(err)
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
