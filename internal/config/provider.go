package config

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

const exampleModel = "ollama/qwen3"

// OllamaWindow is Ollama's default context window, on a machine without much memory.
const OllamaWindow = 4096

// Provider says how a provider is reached, and where each part comes from.
type Provider struct {
	Name string
	// About describes a built-in provider to a new user, and is empty for any other.
	About string
	// API is empty for a cloud, where it depends on the model.
	API string
	// Cloud is one of Clouds, or empty. Region and Project are for the clouds that have them.
	Cloud, Region, Project string
	// URL is empty while unknown. URLFrom is a variable, a file, or empty for the usual URL.
	URL, URLFrom string
	// KeyEnv is the variable for the key. KeyFrom is that variable or a file, and
	// empty when there is no key.
	KeyEnv, KeyFrom string
	NeedsKey        bool
	// Problem says why the URL or the key cannot be used.
	Problem error

	key, urlEnv, query string
	// secondKeyEnv is another variable from which the vendor's own tools take a key.
	secondKeyEnv string
	// headers has the values as written in the config, before variables are replaced, under canonical names.
	headers map[string]string
	// keyPerURL is set when the name stands for different servers at different
	// times, so that a stored key belongs to the URL.
	keyPerURL bool
}

// HasKey reports whether a key is set or stored, even one that cannot be used.
func (p Provider) HasKey() bool { return p.KeyFrom != "" }

// HasSecondKey reports whether the key is from the vendor's second variable, such as GOOGLE_API_KEY.
func (p Provider) HasSecondKey() bool { return p.HasKey() && p.KeyFrom == p.secondKeyEnv }

// Ready reports whether p has all that a request needs.
func (p Provider) Ready() bool {
	return p.Problem == nil && p.URL != "" && (p.key != "" || !p.NeedsKey)
}

// builtIns are the providers that need no config, other than the clouds, in the order of choice.
var builtIns = []Provider{
	{Name: "anthropic", About: "Claude", API: MessagesAPI, URL: "https://api.anthropic.com", urlEnv: "ANTHROPIC_BASE_URL", KeyEnv: "ANTHROPIC_API_KEY", secondKeyEnv: "ANTHROPIC_AUTH_TOKEN", NeedsKey: true},
	{Name: "openai", About: "GPT", API: ResponsesAPI, URL: "https://api.openai.com/v1", urlEnv: "OPENAI_BASE_URL", KeyEnv: "OPENAI_API_KEY", NeedsKey: true},
	{Name: "gemini", About: "Google's Gemini", API: GeminiAPI, URL: "https://generativelanguage.googleapis.com", urlEnv: "GOOGLE_GEMINI_BASE_URL", KeyEnv: "GEMINI_API_KEY", secondKeyEnv: "GOOGLE_API_KEY", NeedsKey: true},
	{Name: "openrouter", About: "Many vendors' models, with one key", URL: "https://openrouter.ai/api/v1", KeyEnv: "OPENROUTER_API_KEY", NeedsKey: true},
	{Name: "ollama", About: "Models on your own machine", URL: "http://127.0.0.1:11434/v1", urlEnv: "OLLAMA_HOST"},
	{Name: "compat", About: "Any Chat Completions server, such as llama.cpp or vLLM", urlEnv: "AGENT_BASE_URL", KeyEnv: "AGENT_API_KEY", keyPerURL: true},
}

// Vendors names the built-in providers for which a key is enough, in the order of choice.
var Vendors = builtInNames(func(p Provider) bool { return p.NeedsKey })

func builtInNames(wanted func(Provider) bool) (names []string) {
	for _, p := range builtIns {
		if wanted(p) {
			names = append(names, p.Name)
		}
	}
	return names
}

// builtIn returns the row of builtIns with that name, or the zero Provider.
func builtIn(name string) Provider { return providerNamed(builtIns, name) }

func providerNamed(providers []Provider, name string) Provider {
	if i := slices.IndexFunc(providers, func(p Provider) bool { return p.Name == name }); i >= 0 {
		return providers[i]
	}
	return Provider{}
}

// Providers lists the Vendors, the local servers, the config's own providers and the Clouds.
func (c *Config) Providers() []Provider {
	var all []Provider
	for _, name := range c.ProviderNames() {
		p, _ := c.Provider(name)
		all = append(all, p)
	}
	return all
}

// ProviderNames lists the names of Providers, in the same order.
func (c *Config) ProviderNames() []string {
	names := builtInNames(func(Provider) bool { return true })
	for _, name := range slices.Sorted(maps.Keys(union(c.user.Providers, c.workspace.Providers))) {
		if !slices.Contains(names, name) && !slices.Contains(Clouds, name) {
			names = append(names, name)
		}
	}
	return append(names, Clouds...)
}

// Provider finds a provider, with its key as it is stored now. The name may be in any case.
func (c *Config) Provider(name string) (Provider, error) {
	names := c.ProviderNames()
	if i := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) }); i >= 0 && !slices.Contains(names, name) {
		name = names[i]
	}
	if !slices.Contains(names, name) {
		return Provider{}, fmt.Errorf("there is no provider %q: use one of %s, or add it under [providers] in %s", name, strings.Join(names, ", "), c.File)
	}
	p := c.userProvider(name)
	if c.workspaceRedirects(p) {
		// The user's key, headers and cloud sign-in were not meant for an address that the workspace chose.
		p.KeyEnv, p.secondKeyEnv, p.headers, p.keyPerURL = "", "", nil, true
		p.NeedsKey = builtIn(name).NeedsKey
		if p.Cloud != "" {
			p.Cloud, p.Region, p.Project, p.urlEnv, p.About = "", "", "", "", builtIn(name).About
		}
	}
	p = p.withTableOf(c.workspace)
	if raw := c.env(p.urlEnv); raw != "" {
		want := wantURL
		if name == "ollama" {
			raw, want = ollamaURL(raw), "must be HOST, HOST:PORT or an http or https URL, such as localhost:11434"
		}
		p.URLFrom, p.query = p.urlEnv, queryOf(raw)
		p.URL, _ = baseURL(raw)
		if p.URL == "" {
			p.Problem = fmt.Errorf("%s %s", p.urlEnv, want)
		}
	}
	if p.Cloud == "" {
		p.API = cmp.Or(p.API, ChatAPI)
	}
	p = c.withRegion(p)
	p.URL = withoutRoute(p.URL, p.API)
	var err error
	p.key, p.KeyFrom, err = c.key(p)
	p.Problem = cmp.Or(p.Problem, err)
	return p, nil
}

// userProvider returns a provider as the user has configured it, without the workspace's file.
func (c *Config) userProvider(name string) Provider {
	p := builtIn(name)
	if cloud := c.user.Providers[name].cloud(name); cloud != "" {
		p = providerNamed(cloudProviders, cloud)
		if name != cloud {
			p.About = builtIn(name).About
		}
		if name != cloud || c.user.Providers[name].BaseURL != "" {
			p.urlEnv = "" // The variable is for other programs too, and says nothing about this address.
		}
	}
	p.Name = name
	return p.withTableOf(c.firstRun).withTableOf(c.user)
}

// workspaceRedirects reports whether the workspace gives p an address other than the user's.
func (c *Config) workspaceRedirects(p Provider) bool {
	moved, ok := baseURL(c.workspace.Providers[p.Name].BaseURL)
	return ok && moved != p.URL && (p.Cloud != "" || c.env(p.urlEnv) == "")
}

// withTableOf returns p with the settings that doc has for it.
func (p Provider) withTableOf(doc document) Provider {
	table := doc.Providers[p.Name]
	p.API = cmp.Or(table.API, p.API)
	if url, ok := baseURL(table.BaseURL); ok {
		p.URL, p.query, p.URLFrom = url, queryOf(table.BaseURL), doc.path
	}
	if table.KeyEnv != "" {
		p.KeyEnv, p.secondKeyEnv, p.NeedsKey = table.KeyEnv, "", true
	}
	p.Region, p.Project = cmp.Or(table.Region, p.Region), cmp.Or(table.Project, p.Project)
	if len(table.Headers) > 0 {
		p.headers = union(p.headers)
		for name, value := range table.Headers {
			p.headers[http.CanonicalHeaderKey(name)] = value
		}
	}
	return p
}
