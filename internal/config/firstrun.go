package config

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Choice is what the user answers at the first run.
type Choice struct {
	Provider, ID string
	// URL and Key are empty if the user was not asked for them. URL has been through CleanURL.
	URL, Key string
}

func (c *Config) firstRunFile() string { return filepath.Join(c.DataDir, "settings", "first-run.toml") }

// CleanURL returns a server's base URL as it is stored.
func CleanURL(text string) (string, error) {
	text = strings.TrimSpace(text)
	url, ok := baseURL(text)
	if !ok {
		return "", errors.New("the address " + wantURL)
	}
	return withQuery(url, queryOf(text)), nil
}

// Remember stores a choice. It applies from the next Load, unless another setting overrides it.
func (c *Config) Remember(choice Choice) error {
	p, err := c.Provider(choice.Provider)
	if err != nil {
		return err
	}
	settings := map[string]any{"model": choice.Provider + "/" + choice.ID}
	if choice.URL != "" {
		base, _ := baseURL(choice.URL)
		p.URL = withoutRoute(base, p.API)
		settings["providers"] = map[string]any{p.Name: map[string]string{"base_url": withQuery(p.URL, queryOf(choice.URL))}}
	}
	if choice.Key != "" {
		if _, err := c.StoreKey(p, choice.Key); err != nil {
			return err
		}
	}
	text, err := toml.Marshal(settings)
	if err != nil {
		return err
	}
	return Save(c.firstRunFile(), "# Chosen at the first run. config.toml beats this file; delete it to choose again.\n"+string(text))
}
