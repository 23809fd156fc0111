package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// document is the shape of config.toml.
type document struct {
	Model                string                   `toml:"model"`
	StreamTimeoutSeconds int                      `toml:"stream_timeout_seconds"`
	Permissions          Permissions              `toml:"permissions"`
	Companion            Companion                `toml:"companion"`
	Providers            map[string]providerTable `toml:"providers"`
	Models               map[string]modelTable    `toml:"models"`
}

type providerTable struct {
	API     string `toml:"api"`
	BaseURL string `toml:"base_url"`
	KeyEnv  string `toml:"key_env"`
}

type modelTable struct {
	ContextWindow *int  `toml:"context_window"`
	Images        *bool `toml:"images"`
}

const (
	defaultStreamTimeoutSeconds = 300
	maxStreamTimeoutSeconds     = 24 * 60 * 60
)

func parse(path, text string) (document, error) {
	doc := document{StreamTimeoutSeconds: defaultStreamTimeoutSeconds}
	if err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&doc); err != nil {
		return doc, explain(path, text, err)
	}
	if key, problem := doc.check(); problem != "" {
		return doc, mistake(path, lineOf(text, key), key, problem)
	}
	return doc, nil
}

// check finds the first value that has the right type and still cannot be used.
// A problem never quotes a value that may be a secret.
func (d document) check() (key []string, problem string) {
	if _, _, ok := splitName(d.Model); d.Model != "" && !ok {
		return []string{"model"}, "must be PROVIDER/MODEL, such as " + exampleModel
	}
	if d.StreamTimeoutSeconds < 1 || d.StreamTimeoutSeconds > maxStreamTimeoutSeconds {
		return []string{"stream_timeout_seconds"}, "must be from 1 to 86400"
	}
	if d.Companion.Port < 0 || d.Companion.Port > 65535 {
		return []string{"companion", "port"}, "must be from 1 to 65535, or 0 for any free port"
	}
	if !matches(`^[\w.~-]*$`, d.Companion.Token) {
		return []string{"companion", "token"}, "travels in a link, so it may hold only letters, digits and - . _ ~"
	}
	for _, host := range d.Companion.Hosts {
		if host == "" || strings.ContainsAny(host, "/* ") {
			return []string{"companion", "hosts"}, `must hold host names such as "dev.example.com", with no scheme, path or wildcard`
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.Providers)) {
		if key, problem := d.Providers[name].check(name); problem != "" {
			return append([]string{"providers", name}, key...), problem
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.Models)) {
		if _, _, ok := splitName(name); !ok {
			return []string{"models", name}, `must be named PROVIDER/MODEL, as in [models."` + exampleModel + `"]`
		}
		if window := d.Models[name].ContextWindow; window != nil && *window < 1 {
			return []string{"models", name, "context_window"}, "must be a number of tokens above 0"
		}
	}
	return nil, ""
}

func (p providerTable) check(name string) (key []string, problem string) {
	if name == "" || strings.Contains(name, "/") {
		return nil, "must have a name, with no slash in it"
	}
	if p.API != "" && p.API != ChatAPI {
		return []string{"api"}, `must be "chat" (Chat Completions), the only API of this version`
	}
	if p.KeyEnv != "" && !matches(`^[A-Za-z_]\w*$`, p.KeyEnv) {
		return []string{"key_env"}, "must be the name of the environment variable that holds the key, not the key itself"
	}
	if p.BaseURL == "" {
		if _, builtIn := builtIns[name]; !builtIn {
			return nil, "needs a base_url, such as " + exampleURL
		}
	} else if _, ok := baseURL(p.BaseURL); !ok {
		return []string{"base_url"}, wantURL
	}
	return nil, ""
}

func matches(pattern, value string) bool {
	return regexp.MustCompile(pattern).MatchString(value)
}
