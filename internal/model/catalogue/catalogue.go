// Package catalogue knows the vendors' models: how much each can read and write,
// whether it sees and reasons, and what it costs. Its data is embedded: it
// contacts nothing.
package catalogue

import (
	"cmp"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"

	"agent/internal/config"
)

const defaultContextWindow = 128_000

// providers takes milliseconds, as the library decodes all of its data or none.
// A local server is spared that.
var providers = sync.OnceValue(embedded.GetAll)

// vendorHosts fills in for the data, which has a variable where these would be.
var vendorHosts = map[string]string{
	"api.anthropic.com":                 "anthropic",
	"api.openai.com":                    "openai",
	"generativelanguage.googleapis.com": "gemini",
}

// Complete fills in what the config left unknown. ContextWindow and Images are
// always set afterwards: to 128,000 and true for a model that nobody describes.
func Complete(e config.Endpoint) config.Endpoint {
	if m, ok := find(modelsAt(e), e.ID); ok {
		e.ContextWindow = cmp.Or(e.ContextWindow, int(m.ContextWindow))
		e.MaxOutput = cmp.Or(e.MaxOutput, int(m.DefaultMaxTokens))
		e.Images = cmp.Or(e.Images, &m.SupportsImages)
		e.Price = cmp.Or(e.Price, priceOf(m))
		if e.Reasons = cmp.Or(e.Reasons, &m.CanReason); *e.Reasons && e.Levels == nil {
			e.Levels = slices.Clone(m.ReasoningLevels)
		}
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
	return &config.Price{Input: m.CostPer1MIn, Output: m.CostPer1MOut, CacheRead: read, CacheWrite: max(m.CostPer1MIn, m.CostPer1MInCached)}
}

// vendor finds one of config.Vendors, and is empty for any other name.
func vendor(name string) catwalk.Provider {
	if slices.Contains(config.Vendors, name) {
		for _, p := range providers() {
			if string(p.ID) == name {
				return p
			}
		}
	}
	return catwalk.Provider{}
}

// modelsAt knows a vendor by name, behind a proxy too, and any provider by its
// host. A model's name alone says nothing, as each server sets its own window.
func modelsAt(e config.Endpoint) []catwalk.Model {
	host := hostOf(e.BaseURL)
	for _, name := range []string{e.Provider, vendorHosts[host]} {
		if models := vendor(name).Models; models != nil {
			return models
		}
	}
	if !strings.Contains(host, ".") || net.ParseIP(host) != nil {
		return nil
	}
	var models []catwalk.Model
	for _, p := range providers() {
		if hostOf(p.APIEndpoint) == host {
			models = append(models, p.Models...)
		}
	}
	return models
}

// find takes a model's dated and undated names for each other.
func find(models []catwalk.Model, id string) (catwalk.Model, bool) {
	i := slices.IndexFunc(models, func(m catwalk.Model) bool { return m.ID == id })
	if i < 0 && len(models) > 0 {
		version := regexp.MustCompile(`^models/|-(\d{8}|\d{4}-\d\d-\d\d|latest|0)$`)
		id = version.ReplaceAllString(id, "")
		i = slices.IndexFunc(models, func(m catwalk.Model) bool {
			return strings.HasPrefix(m.ID, id) && version.ReplaceAllString(m.ID, "") == id
		})
	}
	if i < 0 {
		return catwalk.Model{}, false
	}
	return models[i], true
}

func hostOf(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil {
		return ""
	}
	return u.Hostname()
}
