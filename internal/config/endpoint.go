package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
)

// ErrNoModel is Resolve's error when nothing names a model.
var ErrNoModel = errors.New("no model is set: pass --model PROVIDER/MODEL (such as " + exampleModel +
	"), set AGENT_MODEL or `model` in config.toml, or try `agent --demo`")

// The APIs that a provider can speak.
const (
	ChatAPI      = "chat"      // Chat Completions
	MessagesAPI  = "anthropic" // Anthropic's Messages
	ResponsesAPI = "responses" // OpenAI's Responses
	GeminiAPI    = "gemini"    // generateContent
)

// Efforts are the settings for how much a model reasons, from the least.
var Efforts = []string{"off", "low", "medium", "high", "max"}

// Price is in US dollars for a million tokens.
type Price struct {
	Input, Output, CacheRead, CacheWrite float64
}

// Endpoint is all that an adapter needs to reach one model.
type Endpoint struct {
	// Name is PROVIDER/MODEL.
	Name     string
	Provider string
	// ID is the model's name at its provider, and may hold slashes.
	ID  string
	API string
	// BaseURL has no final slash and no secret in it.
	BaseURL string
	// Key is empty for a server that takes none.
	Key string
	// KeyEnv names the variable that Key is read from, if there is one.
	KeyEnv string
	// Effort is one of Efforts, or empty for the model's usual one.
	Effort string

	// These are zero or nil while unknown. The config sets them, and then the
	// catalogue those that it left.
	ContextWindow int
	MaxOutput     int
	Images        *bool
	Price         *Price
	// Reasons says whether the model can reason.
	Reasons *bool
	// Levels are the provider's own names of the efforts that the model takes. A
	// reasoning model with none takes a budget of tokens.
	Levels []string

	// StreamTimeout is the longest that the server may stay silent.
	StreamTimeout time.Duration
}

// Resolve finds the endpoint of a PROVIDER/MODEL, or of c.Model when name is
// empty. It contacts nothing.
func (c *Config) Resolve(name string) (Endpoint, error) {
	if name = cmp.Or(name, c.Model); name == "" {
		return Endpoint{}, ErrNoModel
	}
	providerName, id, ok := splitName(name)
	if !ok {
		return Endpoint{}, fmt.Errorf("the model %q must be written PROVIDER/MODEL, such as %s; the providers are %s", name, exampleModel, c.providerNames())
	}
	p, ok := c.provider(providerName)
	if !ok {
		if _, vendor := vendorKeys[providerName]; vendor {
			return Endpoint{}, fmt.Errorf("this version has no %s provider: reach that model through one of %s", providerName, c.providerNames())
		}
		return Endpoint{}, fmt.Errorf("there is no provider %q: use one of %s, or add it under [providers] in %s", providerName, c.providerNames(), c.File)
	}
	base, err := c.url(name, p)
	if err != nil {
		return Endpoint{}, err
	}
	key, err := c.key(name, p)
	if err != nil {
		return Endpoint{}, err
	}
	table := c.file.Models[name]
	e := Endpoint{
		Name:          name,
		Provider:      providerName,
		ID:            id,
		API:           ChatAPI,
		BaseURL:       base,
		Key:           key,
		KeyEnv:        p.keyEnv,
		Images:        table.Images,
		StreamTimeout: time.Duration(c.file.StreamTimeoutSeconds) * time.Second,
	}
	if table.ContextWindow != nil {
		e.ContextWindow = *table.ContextWindow
	}
	return e, nil
}

func (c *Config) url(name string, p provider) (string, error) {
	raw, want := c.env(p.urlEnv), wantURL
	if raw != "" && p.urlEnv == builtIns["ollama"].urlEnv {
		raw, want = ollamaURL(raw), "must be HOST, HOST:PORT or an http or https URL, such as localhost:11434"
	}
	if raw = cmp.Or(raw, p.url); raw == "" {
		return "", fmt.Errorf("%q needs a server: set %s to its URL, such as %s", name, p.urlEnv, exampleURL)
	}
	// A URL from the file has passed this check already.
	base, ok := baseURL(raw)
	if !ok {
		return "", fmt.Errorf("%s %s", p.urlEnv, want)
	}
	return base, nil
}

func (c *Config) key(name string, p provider) (string, error) {
	key := c.env(p.keyEnv)
	if key == "" && p.keyEnv != "" && !p.keyOptional {
		return "", fmt.Errorf("%q needs a key: set %s", name, p.keyEnv)
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", fmt.Errorf("%s holds a line break or another character that no key has: set it again", p.keyEnv)
	}
	return key, nil
}

func splitName(name string) (provider, id string, ok bool) {
	provider, id, _ = strings.Cut(name, "/")
	return provider, id, provider != "" && id != ""
}
