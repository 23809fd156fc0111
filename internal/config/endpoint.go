package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// ErrNoModel is Resolve's error when nothing names a model.
var ErrNoModel = errors.New("no model is set: run `agent login`, set a key such as ANTHROPIC_API_KEY, " +
	"pass --model PROVIDER/MODEL (such as " + exampleModel + "), or try `agent --demo`")

// The APIs that a provider can speak.
const (
	ChatAPI      = "chat"      // Chat Completions
	MessagesAPI  = "anthropic" // Anthropic's Messages
	ResponsesAPI = "responses" // OpenAI's Responses
	GeminiAPI    = "gemini"    // generateContent
)

// Efforts are the settings for how much a model reasons, from the least.
var Efforts = []string{"off", "low", "medium", "high", "max"}

// CheckEffort accepts one of Efforts, or none.
func CheckEffort(effort string) error {
	if effort != "" && !slices.Contains(Efforts, effort) {
		return fmt.Errorf("there is no effort %q: use one of %s", effort, strings.Join(Efforts, ", "))
	}
	return nil
}

// DefaultEffort, as the user's choice, withdraws an earlier one.
const DefaultEffort = "default"

// Price is in US dollars for a million tokens.
type Price struct {
	Input, Output, CacheRead, CacheWrite float64
	// Long, if not nil, is the price of all of a request that has over LongAbove input tokens.
	Long      *Price
	LongAbove int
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
	// KeyEnv names the provider's variable for a key, which beats a stored one.
	KeyEnv string
	// Effort is one of Efforts, or empty for the model's usual one.
	Effort string
	// Temperature is nil unless the user has set one.
	Temperature *float64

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
	p, err := c.Provider(providerName)
	switch {
	case err != nil:
		return Endpoint{}, err
	case p.Problem != nil:
		return Endpoint{}, p.Problem
	case p.URL == "":
		return Endpoint{}, fmt.Errorf("%q needs a server: set %s to its URL, such as %s", name, p.urlEnv, exampleURL)
	case p.key == "" && p.NeedsKey && p.KeyEnv == "":
		return Endpoint{}, fmt.Errorf("%q needs a key for %s, the address in %s: run `agent login %s`", name, p.URL, p.URLFrom, p.Name)
	case p.key == "" && p.NeedsKey:
		return Endpoint{}, fmt.Errorf("%q needs a key: set %s, or run `agent login %s`", name, p.KeyEnv, p.Name)
	}
	table := c.file.Models[name]
	return Endpoint{
		Name:          name,
		Provider:      providerName,
		ID:            id,
		API:           p.API,
		BaseURL:       p.URL,
		Key:           p.key,
		KeyEnv:        p.KeyEnv,
		Effort:        cmp.Or(table.Effort, c.Effort),
		ContextWindow: valueOr(table.ContextWindow, 0),
		MaxOutput:     valueOr(table.MaxOutput, 0),
		Images:        table.Images,
		Price:         table.Price.price(),
		Reasons:       table.Reasoning,
		StreamTimeout: time.Duration(cmp.Or(c.file.StreamTimeoutSeconds, defaultStreamTimeoutSeconds)) * time.Second,
	}, nil
}

func splitName(name string) (provider, id string, ok bool) {
	provider, id, _ = strings.Cut(name, "/")
	return provider, id, provider != "" && id != ""
}
