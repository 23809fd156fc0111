package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const exampleModel = "ollama/qwen3"

// Vendors are the providers for which a key is enough, in the order of choice.
var Vendors = []string{"anthropic", "openai", "gemini", "openrouter"}

// Provider says how a provider is reached, and where each part comes from.
type Provider struct {
	Name, API string
	// URL is empty while unknown. URLFrom is a variable, a file, or empty for the usual URL.
	URL, URLFrom string
	// KeyEnv is the variable for the key. KeyFrom is that variable or a file, and
	// empty when there is no key.
	KeyEnv, KeyFrom string
	NeedsKey        bool
	// Problem says why the URL or the key cannot be used.
	Problem error

	key, urlEnv string
	// roams is set when the name stands for different servers at different
	// times, so that a stored key belongs to the URL.
	roams bool
}

// HasKey reports whether a key is set or stored, even one that cannot be used.
func (p Provider) HasKey() bool { return p.KeyFrom != "" }

// Ready reports whether p has all that a request needs.
func (p Provider) Ready() bool {
	return p.Problem == nil && p.URL != "" && (p.key != "" || !p.NeedsKey)
}

var builtIns = map[string]Provider{
	"anthropic":  {API: MessagesAPI, URL: "https://api.anthropic.com", urlEnv: "ANTHROPIC_BASE_URL", KeyEnv: "ANTHROPIC_API_KEY", NeedsKey: true},
	"openai":     {API: ResponsesAPI, URL: "https://api.openai.com/v1", urlEnv: "OPENAI_BASE_URL", KeyEnv: "OPENAI_API_KEY", NeedsKey: true},
	"gemini":     {API: GeminiAPI, URL: "https://generativelanguage.googleapis.com", urlEnv: "GOOGLE_GEMINI_BASE_URL", KeyEnv: "GEMINI_API_KEY", NeedsKey: true},
	"openrouter": {URL: "https://openrouter.ai/api/v1", KeyEnv: "OPENROUTER_API_KEY", NeedsKey: true},
	"ollama":     {URL: "http://127.0.0.1:11434/v1", urlEnv: "OLLAMA_HOST"},
	"compat":     {urlEnv: "AGENT_BASE_URL", KeyEnv: "AGENT_API_KEY", roams: true},
}

// Providers lists the built-in providers, the Vendors first, and then the config's.
func (c *Config) Providers() []Provider {
	var all []Provider
	for _, name := range c.names() {
		p, _ := c.Provider(name)
		all = append(all, p)
	}
	return all
}

func (c *Config) names() []string {
	names := slices.Concat(Vendors, []string{"ollama", "compat"})
	for _, name := range slices.Sorted(maps.Keys(union(c.user.Providers, c.local.Providers))) {
		if _, builtIn := builtIns[name]; !builtIn {
			names = append(names, name)
		}
	}
	return names
}

func (c *Config) providerNames() string { return strings.Join(c.names(), ", ") }

// Provider finds a provider, with its key as it is stored now.
func (c *Config) Provider(name string) (Provider, error) {
	if !slices.Contains(c.names(), name) {
		return Provider{}, fmt.Errorf("there is no provider %q: use one of %s, or add it under [providers] in %s", name, c.providerNames(), c.File)
	}
	p := c.usersProvider(name)
	if c.moves(p) {
		// The user's key was not meant for an address that the workspace chose.
		p.KeyEnv, p.roams = "", true
		p.NeedsKey = builtIns[name].NeedsKey
	}
	p = p.under(c.local)
	if raw := c.env(p.urlEnv); raw != "" {
		want := wantURL
		if name == "ollama" {
			raw, want = ollamaURL(raw), "must be HOST, HOST:PORT or an http or https URL, such as localhost:11434"
		}
		p.URLFrom = p.urlEnv
		if p.URL, _ = baseURL(raw); p.URL == "" {
			p.Problem = fmt.Errorf("%s %s", p.urlEnv, want)
		}
	}
	p.API = cmp.Or(p.API, ChatAPI)
	p.URL = withoutRoute(p.URL, p.API)
	var err error
	p.key, p.KeyFrom, err = c.key(p)
	p.Problem = cmp.Or(p.Problem, err)
	return p, nil
}

// usersProvider is a provider as it is outside any workspace.
func (c *Config) usersProvider(name string) Provider {
	p := builtIns[name]
	p.Name = name
	return p.under(c.firstRun).under(c.user)
}

// moves reports whether the workspace gives p an address other than the user's.
func (c *Config) moves(p Provider) bool {
	moved, ok := baseURL(c.local.Providers[p.Name].BaseURL)
	return ok && moved != p.URL && c.env(p.urlEnv) == ""
}

// under applies the table that doc has for p.
func (p Provider) under(doc document) Provider {
	table := doc.Providers[p.Name]
	p.API = cmp.Or(table.API, p.API)
	if url, ok := baseURL(table.BaseURL); ok {
		p.URL, p.URLFrom = url, doc.path
	}
	if table.KeyEnv != "" {
		p.KeyEnv, p.NeedsKey = table.KeyEnv, true
	}
	return p
}
