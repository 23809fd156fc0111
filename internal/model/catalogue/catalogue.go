// Package catalogue describes the vendors' models: their context windows and output limits, whether they
// accept images and can reason, and their prices. Its data is embedded, and it contacts nothing unless the
// user asks for a refresh.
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

// vendorHosts maps hosts to the Catwalk providers whose entries name an environment variable instead of a
// URL.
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

// Complete fills in the fields of e that the config left unset. An unknown model gets the limits of its
// likely predecessor, but no price. ContextWindow and Images are always set afterwards, if necessary to a
// guess.
func (c *Catalogue) Complete(e config.Endpoint) config.Endpoint {
	models, hosted := c.modelsAt(e)
	m, known := find(models, e.ID)
	levels := levelsOf(m)
	if known {
		e.Price = cmp.Or(e.Price, priceOf(m))
	} else {
		m, known = predecessor(models, e.ID)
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

// priceOf converts Catwalk's prices. Its "in cached" price is meant for a cache write and "out cached" for
// a cache read, but many entries have the read price as "in" and the output price as "out". So they are
// told apart by size: a read costs less than plain input, and a write never does.
func priceOf(m catwalk.Model) *config.Price {
	read := m.CostPer1MIn
	for _, cached := range []float64{m.CostPer1MInCached, m.CostPer1MOutCached} {
		if cached > 0 {
			read = min(read, cached)
		}
	}
	return withLongContextPrice(config.Price{Input: m.CostPer1MIn, Output: m.CostPer1MOut, CacheRead: read, CacheWrite: max(m.CostPer1MIn, m.CostPer1MInCached)}, m)
}

// modelsAt returns the models that e's server may have. It recognises a vendor or a cloud by the
// provider's name, which also works behind a proxy, and any other provider by its host. It ignores the
// model's name, because each server sets its own window. The result hosted is true for a known service and
// false for the user's own server.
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
