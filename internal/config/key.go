package config

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// MaxKeySize is far above the length of any key.
	MaxKeySize = 16 << 10
	// minSecret is the length of the shortest secret. It keeps a placeholder such as "ollama" from counting as one.
	minSecret = 8
)

// sdkKeys are the other variables from which the vendors' SDKs take a secret.
var sdkKeys = []string{"ANTHROPIC_WEBHOOK_SIGNING_KEY", "OPENAI_ADMIN_KEY", "OPENAI_WEBHOOK_SECRET"}

// key returns p's key, and the variable or the place that holds it. The second variable
// comes last, because it may have been set for another program.
func (c *Config) key(p Provider) (key, from string, err error) {
	key, from = c.env(p.KeyEnv), p.KeyEnv
	if key == "" {
		key, from, err = c.secret(c.keyFile(p)).Read()
		if err != nil {
			return "", from, fmt.Errorf("cannot read the key in %s: %w; run `agent login %s`", from, err, p.Name)
		}
	}
	if key == "" {
		key, from = c.env(p.secondKeyEnv), p.secondKeyEnv
	}
	if key == "" {
		return "", "", nil
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", from, fmt.Errorf("%s holds a line break or another character that no key has: set it again", from)
	}
	return key, from, nil
}

func (c *Config) keyFolder() string { return filepath.Join(c.DataDir, "keys") }

func (c *Config) keyFile(p Provider) string {
	name := url.QueryEscape(p.Name)
	if p.keyPerURL {
		name += "@" + digest(p.URL)[:16]
	}
	return filepath.Join(c.keyFolder(), name+".key")
}

// KeyFiles lists the files that hold a stored key. A key that cannot be read is reported when it is needed.
func (c *Config) KeyFiles() []string { return filesIn(c.keyFolder(), ".key") }

// CleanKey returns a key without what a paste or a shell leaves around it.
func CleanKey(text string) (string, error) {
	key := strings.Trim(text, " \t\r\n\u00a0\u200b\ufeff")
	if n := len(key); n > 1 && key[0] == key[n-1] && (key[0] == '"' || key[0] == '\'') {
		key = key[1 : n-1] // The echo of cmd.exe keeps the quotes.
	}
	switch name, _, assigns := strings.Cut(key, "="); {
	case key == "":
		return "", errors.New("the key is empty")
	case len(key) > MaxKeySize:
		return "", errors.New("this is over 16 KiB, too long for a key")
	case assigns && strings.HasSuffix(name, "_KEY"):
		return "", errors.New("this sets a variable: give only the key, which follows the =")
	case strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", errors.New("this has a space, a line break or another character that no key has: give the key alone")
	}
	return key, nil
}

// StoreKey keeps p's key in the system's keychain, or else in a file that only the user can read.
func (c *Config) StoreKey(p Provider, key string) (Place, error) {
	key, err := CleanKey(key)
	if err != nil {
		return Place{}, err
	}
	return c.secret(c.keyFile(p)).Write(key)
}

// RemoveKey deletes p's stored key, and reports whether there was one.
func (c *Config) RemoveKey(p Provider) (bool, error) { return c.secret(c.keyFile(p)).Remove() }

// keyVariables names every variable that is meant for a provider's key.
func keyVariables(docs ...document) []string {
	names := slices.Clone(sdkKeys)
	for _, p := range slices.Concat(builtIns, cloudProviders) {
		names = append(names, p.KeyEnv, p.secondKeyEnv)
	}
	for _, doc := range docs {
		for _, table := range doc.Providers {
			names = append(names, table.KeyEnv)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// providerKeys lists the providers' secrets: the environment's keys, the stored ones, and those in headers and URLs.
func (c *Config) providerKeys() []string {
	var keys []string
	for _, name := range keyVariables(c.user, c.workspace) {
		keys = append(keys, c.env(name))
	}
	for _, file := range filesIn(c.keyFolder(), "") {
		file = strings.TrimSuffix(file, markerSuffix)
		if strings.HasSuffix(file, ".key") {
			text, _, _ := c.secret(file).read(false)
			keys = append(keys, text)
		}
	}
	for _, p := range slices.Concat(builtIns, cloudProviders) {
		keys = append(keys, c.providerSecrets(nil, c.env(p.urlEnv))...)
	}
	for _, doc := range []document{c.firstRun, c.user, c.workspace} {
		for _, table := range doc.Providers {
			keys = append(keys, c.providerSecrets(table.Headers, table.BaseURL)...)
		}
	}
	return keys
}

// Keys lists every secret that this process knows of, the longest first: the
// environment's keys, the stored ones, those in providers' headers and URLs, and those
// for MCP servers. None is shorter than 8 characters. It reads the stored keys anew.
func (c *Config) Keys() []string {
	keys := slices.Concat(c.providerKeys(), c.added.secrets, c.foreign.secrets, c.editorSecrets)
	for _, doc := range []document{c.user, c.workspace} {
		for _, table := range doc.MCP {
			keys = append(keys, table.secrets(c.env)...)
		}
		for _, table := range doc.Connectors {
			keys = append(keys, table.program().secrets(c.env)...)
		}
	}
	keys = slices.DeleteFunc(keys, func(key string) bool { return len(key) < minSecret })
	slices.Sort(keys)
	slices.SortStableFunc(keys, func(a, b string) int { return len(b) - len(a) })
	return slices.Compact(keys)
}

// WithoutKeys returns a copy of environ that holds no key, under its own name or
// another, for a process that a model can direct.
func (c *Config) WithoutKeys(environ []string) []string {
	names, keys := keyVariables(c.user, c.workspace), c.Keys()
	// The result is never nil, which os/exec takes to mean the whole environment.
	kept := make([]string, 0, len(environ))
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		value = strings.TrimSpace(value)
		// A value that merely contains a key is kept. Otherwise the key "lm-studio" could remove PATH.
		if !hasVariable(names, name) && !slices.Contains(keys, strings.TrimPrefix(value, "Bearer ")) {
			kept = append(kept, entry)
		}
	}
	return kept
}

// hasVariable reports whether names has name. It ignores case, as Windows does.
func hasVariable(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
