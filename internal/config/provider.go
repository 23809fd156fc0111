package config

import (
	"cmp"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const (
	exampleModel = "ollama/qwen3"
	exampleURL   = "http://localhost:8080/v1"
	wantURL      = "must be an http or https URL with no password or query, such as " + exampleURL
)

// provider says where a provider's URL and key come from.
type provider struct {
	url string
	// urlEnv names the variable that beats url.
	urlEnv      string
	keyEnv      string
	keyOptional bool
}

var builtIns = map[string]provider{
	"compat":     {urlEnv: "AGENT_BASE_URL", keyEnv: "AGENT_API_KEY", keyOptional: true},
	"ollama":     {url: "http://127.0.0.1:11434/v1", urlEnv: "OLLAMA_HOST", keyOptional: true},
	"openrouter": {url: "https://openrouter.ai/api/v1", keyEnv: "OPENROUTER_API_KEY"},
}

// vendorKeys has the providers whose own APIs this version does not speak.
// Their keys are secrets all the same.
var vendorKeys = map[string]string{
	"anthropic": "ANTHROPIC_API_KEY",
	"gemini":    "GEMINI_API_KEY",
	"openai":    "OPENAI_API_KEY",
}

// provider lays the file's table for name over the built-in provider.
func (c *Config) provider(name string) (provider, bool) {
	p, builtIn := builtIns[name]
	table, named := c.file.Providers[name]
	p.url = cmp.Or(table.BaseURL, p.url)
	if table.KeyEnv != "" {
		p.keyEnv, p.keyOptional = table.KeyEnv, false
	}
	return p, builtIn || named
}

func (c *Config) providerNames() string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(builtIns)), maps.Keys(c.file.Providers))
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}

// WithoutKeys returns a copy of environ that holds no provider's key, for a
// process that a model can direct.
func (c *Config) WithoutKeys(environ []string) []string {
	secrets := slices.Collect(maps.Values(vendorKeys))
	for _, p := range builtIns {
		secrets = append(secrets, p.keyEnv)
	}
	for _, table := range c.file.Providers {
		secrets = append(secrets, table.KeyEnv)
	}
	// The result is never nil, which os/exec takes to mean the whole environment.
	kept := make([]string, 0, len(environ))
	for _, entry := range environ {
		name, _, _ := strings.Cut(entry, "=")
		// Windows ignores the case of a variable's name.
		if name == "" || !slices.ContainsFunc(secrets, func(secret string) bool { return strings.EqualFold(secret, name) }) {
			kept = append(kept, entry)
		}
	}
	return kept
}

// baseURL returns raw without a final slash, or the route that people often
// copy along with it. The result is safe to show: it holds no password.
func baseURL(raw string) (string, bool) {
	u, err := url.Parse(raw)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(raw, "?#") {
		return "", false
	}
	if _, err := strconv.ParseUint(cmp.Or(u.Port(), "0"), 10, 16); err != nil {
		return "", false
	}
	return strings.TrimSuffix(strings.TrimRight(u.String(), "/"), "/chat/completions"), true
}

// ollamaURL reads OLLAMA_HOST as Ollama does: the scheme, the host and the port
// are each optional, and a scheme brings its own default port. The variable also
// tells Ollama where to listen, so an address for every interface means loopback.
func ollamaURL(value string) string {
	scheme, rest, hasScheme := strings.Cut(value, "://")
	if !hasScheme {
		scheme, rest = "http", value
	}
	address, path, _ := strings.Cut(rest, "/")
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	if port == "" && !hasScheme {
		port = "11434"
	}
	address = strings.TrimSuffix(net.JoinHostPort(host, port), ":")
	return scheme + "://" + address + strings.TrimSuffix(strings.TrimRight("/"+path, "/"), "/v1") + "/v1"
}
