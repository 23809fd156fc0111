// Package catalogue knows the vendors' models: how much each can read and write,
// whether it sees and reasons, and what it costs. Its data is embedded, and it
// contacts nothing unless the user asks for a refresh.
package catalogue

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"strings"

	"charm.land/catwalk/pkg/catwalk"

	"agent/internal/config"
)

const defaultContextWindow = 128_000

// vendorHosts fills in for the data, which has a variable where these would be.
var vendorHosts = map[string]string{
	"api.anthropic.com":                 "anthropic",
	"api.openai.com":                    "openai",
	"generativelanguage.googleapis.com": "gemini",
}

// cloudSources are the Catwalk providers that describe a cloud's models, the best first.
var cloudSources = map[string][]string{
	config.Azure:   {"openai", "azure", "anthropic"},
	config.Bedrock: {"bedrock", "bedrock-europe", "anthropic", "openai"},
	config.Vertex:  {"gemini", "vertexai", "anthropic"},
}

// Complete fills in what the config left unknown. A model that follows a known one
// gets that one's limits, but no price. ContextWindow and Images are always set
// afterwards, if only to a guess.
func (c *Catalogue) Complete(e config.Endpoint) config.Endpoint {
	models, hosted := c.modelsAt(e)
	m, known := find(models, e.ID)
	levels := levelsOf(m)
	if known {
		e.Price = cmp.Or(e.Price, priceOf(m))
	} else if m, known = predecessor(models, e.ID); known {
		// The lowest levels come and go between versions, and a model refuses one that it lacks.
		levels = slices.DeleteFunc(levelsOf(m), func(level string) bool { return level == "none" || level == "minimal" })
	}
	if known {
		e.ContextWindow = cmp.Or(e.ContextWindow, int(m.ContextWindow))
		e.MaxOutput = cmp.Or(e.MaxOutput, int(m.DefaultMaxTokens))
		e.Images = cmp.Or(e.Images, &m.SupportsImages)
		e.Reasons = cmp.Or(e.Reasons, &m.CanReason)
		if *e.Reasons && e.Levels == nil {
			e.Levels = levels
		}
	}
	e.WindowAssumed = e.ContextWindow == 0 && !hosted
	e.ImagesAssumed = e.Images == nil
	if e.Provider == "ollama" {
		e.ContextWindow = cmp.Or(e.ContextWindow, config.OllamaWindow)
	}
	e.ContextWindow = cmp.Or(e.ContextWindow, defaultContextWindow)
	e.Images = cmp.Or(e.Images, new(true))
	return e
}

// priceOf sorts out the two cached prices. "In" is meant for a write to the cache
// and "out" for a read, but many entries have the read as "in", and the output's
// price as "out". A read costs less than plain input, and a write never does.
func priceOf(m catwalk.Model) *config.Price {
	read := m.CostPer1MIn
	for _, cached := range []float64{m.CostPer1MInCached, m.CostPer1MOutCached} {
		if cached > 0 {
			read = min(read, cached)
		}
	}
	return withLongTier(config.Price{Input: m.CostPer1MIn, Output: m.CostPer1MOut, CacheRead: read, CacheWrite: max(m.CostPer1MIn, m.CostPer1MInCached)}, m)
}

// modelsAt knows a vendor or a cloud by name, behind a proxy too, and any provider
// by its host. A model's name alone says nothing, as each server sets its own window.
// Hosted says that the address is that of a known service, not of the user's own server.
func (c *Catalogue) modelsAt(e config.Endpoint) (models []catwalk.Model, hosted bool) {
	host := hostOf(e.BaseURL)
	sources := cloudSources[cmp.Or(e.Cloud, config.CloudAt(e.BaseURL))]
	hosted = sources != nil || vendorHosts[host] != "" || host == "openrouter.ai"
	switch {
	case sources != nil:
	case slices.Contains(config.Vendors, e.Provider):
		sources = []string{e.Provider}
	case vendorHosts[host] != "":
		sources = []string{vendorHosts[host]}
	case strings.Contains(host, ".") && net.ParseIP(host) == nil:
		models = c.modelsOf(func(p catwalk.Provider) bool { return hostOf(p.APIEndpoint) == host })
		return models, models != nil
	}
	for _, id := range sources {
		models = append(models, c.modelsOf(func(p catwalk.Provider) bool { return string(p.ID) == id })...)
	}
	return models, hosted
}

func hostOf(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil {
		return ""
	}
	return u.Hostname()
}
