package catalogue

import (
	"testing"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"

	"agent/internal/config"
)

// unlikeTheDefault picks a model of OpenRouter's from the data, which changes
// with each version of it.
func unlikeTheDefault(t *testing.T) (id string, contextWindow int) {
	t.Helper()
	for _, provider := range embedded.GetAll() {
		for _, m := range provider.Models {
			if provider.ID == catwalk.InferenceProviderOpenRouter && !m.SupportsImages && m.ContextWindow != defaultContextWindow {
				return m.ID, int(m.ContextWindow)
			}
		}
	}
	t.Fatal("the catalogue has no such model")
	return "", 0
}

func TestComplete(t *testing.T) {
	id, window := unlikeTheDefault(t)
	for name, c := range map[string]struct {
		endpoint config.Endpoint
		window   int
		images   bool
	}{
		"known":              {config.Endpoint{Provider: "openrouter", ID: id}, window, false},
		"known by its host":  {config.Endpoint{Provider: "compat", BaseURL: "https://openrouter.ai/api/v1", ID: id}, window, false},
		"unknown":            {config.Endpoint{Provider: "openrouter", ID: "new/model"}, 128_000, true},
		"on a local server":  {config.Endpoint{Provider: "compat", BaseURL: "http://127.0.0.1:8080/v1", ID: id}, 128_000, true},
		"window from config": {config.Endpoint{Provider: "openrouter", ID: id, ContextWindow: 9000}, 9000, false},
		"images from config": {config.Endpoint{Provider: "openrouter", ID: id, Images: new(true)}, window, true},
	} {
		if e := Complete(c.endpoint); e.ContextWindow != c.window || *e.Images != c.images {
			t.Errorf("%s: got %d, %t; want %d, %t", name, e.ContextWindow, *e.Images, c.window, c.images)
		}
	}
}
