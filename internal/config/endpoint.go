package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"agent/internal/transcript"
)

// ErrNoModel is Resolve's error when nothing names a model.
var ErrNoModel = errors.New("no model is set: run `agent login`, set a key such as ANTHROPIC_API_KEY, " +
	"pass --model PROVIDER/MODEL (such as " + exampleModel + "), or try `agent --demo`")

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
	// Query is the query of the configured URL, which every request carries. It may hold a secret.
	Query string
	// Headers are added to every request. They may hold secrets.
	Headers map[string]string
	// Secrets are the parts of Query and Headers that a message must not repeat.
	Secrets []string
	// Cloud is one of Clouds, or empty. Region and Project are for the clouds that have them.
	Cloud, Region, Project string
	// Key is empty for a server that takes none.
	Key string
	// KeyIsToken says that Key is a bearer token, whatever header the API has for keys.
	KeyIsToken bool
	// KeyEnv names the variable that holds the key or, if there is no key, the variable to set.
	KeyEnv string
	// Effort is one of Efforts, or empty for the model's usual one.
	Effort string
	// Temperature is nil unless the user has set one.
	Temperature *float64

	// The next fields are zero or nil while unknown. Resolve sets those that the
	// config has, and the catalogue fills in the rest.
	ContextWindow int
	MaxOutput     int
	Images        *bool
	Price         *Price
	// Reasons says whether the model can reason.
	Reasons *bool
	// Levels are the provider's own names of the efforts that the model takes. A
	// reasoning model that has no levels takes a budget of tokens instead.
	Levels []string
	// WindowAssumed and ImagesAssumed say that those values are guesses, and that the server may know better.
	WindowAssumed, ImagesAssumed bool

	// StreamTimeout is the longest that the server may stay silent.
	StreamTimeout time.Duration
}

// Resolve finds the endpoint of a PROVIDER/MODEL, or of c.Model when name is
// empty. It contacts nothing.
func (c *Config) Resolve(name string) (Endpoint, error) {
	name = cmp.Or(name, c.Model)
	if name == "" {
		return Endpoint{}, ErrNoModel
	}
	providerName, id, ok := splitName(name)
	if !ok {
		return Endpoint{}, fmt.Errorf("the model %q must be written PROVIDER/MODEL, such as %s; the providers are %s", name, exampleModel, strings.Join(c.ProviderNames(), ", "))
	}
	p, err := c.Provider(providerName)
	switch {
	case err != nil:
		return Endpoint{}, err
	case p.Problem != nil:
		return Endpoint{}, p.Problem
	case p.Cloud == Bedrock && p.Region == "" && (p.URL == "" || p.key == ""):
		return Endpoint{}, fmt.Errorf("%q needs a region: set AWS_REGION, or region under [providers.%s] in %s", name, p.Name, c.File)
	case p.Cloud == Azure && p.URL == "":
		return Endpoint{}, fmt.Errorf("%q needs your resource's address: set %s, such as https://NAME.openai.azure.com", name, p.urlEnv)
	case p.URL == "":
		return Endpoint{}, fmt.Errorf("%q needs a server: set %s to its URL, such as %s", name, p.urlEnv, exampleURL)
	case p.key == "" && p.NeedsKey && p.KeyEnv == "":
		return Endpoint{}, transcript.WithCode(transcript.AuthError, fmt.Errorf("%q needs a key for %s, the address in %s: run `agent login %s`", name, p.URL, p.URLFrom, p.Name))
	case p.key == "" && p.NeedsKey:
		return Endpoint{}, transcript.WithCode(transcript.AuthError, fmt.Errorf("%q needs a key: set %s, or run `agent login %s`", name, p.KeyEnv, p.Name))
	}
	headers, err := c.expandHeaders(p)
	if err != nil {
		return Endpoint{}, err
	}
	name = p.Name + "/" + id
	table := c.merged.Models[name]
	api, base := p.route(id)
	keyEnv := p.KeyEnv
	if p.HasSecondKey() {
		keyEnv = p.secondKeyEnv
	}
	return Endpoint{
		Name:          name,
		Provider:      p.Name,
		ID:            id,
		API:           api,
		BaseURL:       base,
		Query:         p.query,
		Headers:       headers,
		Secrets:       c.providerSecrets(p.headers, withQuery(p.URL, p.query)),
		Cloud:         p.Cloud,
		Region:        p.Region,
		Project:       p.Project,
		Key:           p.key,
		KeyIsToken:    p.HasSecondKey() && strings.HasSuffix(keyEnv, "_TOKEN"),
		KeyEnv:        keyEnv,
		Temperature:   cmp.Or(table.Temperature, c.merged.Temperature),
		Effort:        cmp.Or(table.Effort, c.Effort),
		ContextWindow: valueOr(table.ContextWindow, 0),
		MaxOutput:     valueOr(table.MaxOutput, 0),
		Images:        table.Images,
		Price:         table.Price.price(),
		Reasons:       table.Reasoning,
		StreamTimeout: time.Duration(cmp.Or(c.merged.StreamTimeoutSeconds, defaultStreamTimeoutSeconds)) * time.Second,
	}, nil
}

func splitName(name string) (provider, id string, ok bool) {
	provider, id, _ = strings.Cut(name, "/")
	return provider, id, provider != "" && id != ""
}
