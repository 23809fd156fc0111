// Package catalogue knows how much a model can read, and whether it takes
// images. Its data is embedded: it contacts nothing.
package catalogue

import (
	"cmp"
	"net"
	"net/url"
	"strings"

	"charm.land/catwalk/pkg/embedded"

	"agent/internal/config"
)

const defaultContextWindow = 128_000

// Lookup returns what the config says of the model at e, else what the
// catalogue says, else 128,000 tokens and true.
func Lookup(e config.Endpoint) (contextWindow int, images bool) {
	contextWindow, images = defaultContextWindow, true
	if e.ContextWindow == 0 || e.Images == nil {
		if window, sees, ok := find(e); ok {
			contextWindow, images = cmp.Or(window, contextWindow), sees
		}
	}
	if e.Images != nil {
		images = *e.Images
	}
	return cmp.Or(e.ContextWindow, contextWindow), images
}

// find knows a provider by its host, whatever the user calls it, and OpenRouter
// behind a proxy too. A model's name alone says nothing, as each server sets its
// own window. Decoding the data takes milliseconds, which a local server is spared.
func find(e config.Endpoint) (contextWindow int, images, ok bool) {
	host := hostOf(e.BaseURL)
	if e.Provider == "openrouter" {
		host = "openrouter.ai"
	}
	if !strings.Contains(host, ".") || net.ParseIP(host) != nil {
		return 0, false, false
	}
	for _, provider := range embedded.GetAll() {
		if hostOf(provider.APIEndpoint) != host {
			continue
		}
		for _, m := range provider.Models {
			if m.ID == e.ID {
				return int(m.ContextWindow), m.SupportsImages, true
			}
		}
	}
	return 0, false, false
}

func hostOf(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil {
		return ""
	}
	return u.Hostname()
}
