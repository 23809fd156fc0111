package catalogue

import (
	"errors"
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

func TestAliasesAndCachedPrices(t *testing.T) {
	for _, c := range []struct {
		endpoint config.Endpoint
		want     config.Price
	}{
		{config.Endpoint{Provider: "anthropic", BaseURL: "http://127.0.0.1:1", ID: "claude-haiku-4-5"}, config.Price{Input: 1, Output: 5, CacheRead: 0.1, CacheWrite: 1.25}},
		{config.Endpoint{Provider: "mine", BaseURL: "https://api.openai.com/v1", ID: "gpt-4.1-2025-04-14"}, config.Price{Input: 2, Output: 8, CacheRead: 0.5, CacheWrite: 2}},
		{config.Endpoint{Provider: "openai", ID: "gpt-5.5"}, config.Price{Input: 5, Output: 30, CacheRead: 0.5, CacheWrite: 5}},
		{config.Endpoint{Provider: "gemini", ID: "gemini-3.7-flash"}, config.Price{Input: 0.75, Output: 3.75, CacheRead: 0.075, CacheWrite: 0.75}},
		{config.Endpoint{Provider: "openai", ID: "gpt-5.5", Price: &config.Price{}}, config.Price{}},
	} {
		if e := Complete(c.endpoint); e.Price == nil || *e.Price != c.want || e.MaxOutput == 0 || e.Reasons == nil {
			t.Errorf("got %+v at %+v, want the price %+v", e, e.Price, c.want)
		}
	}
}

func TestAKeyIsEnough(t *testing.T) {
	variables := map[string]string{"AGENT_HOME": t.TempDir(), "OPENROUTER_API_KEY": "r", "GEMINI_API_KEY": "g", "ANTHROPIC_API_KEY": "a", "OPENAI_API_KEY": "o"}
	c, err := config.Load(func(name string) string { return variables[name] }, "")
	if err != nil {
		t.Fatal(err)
	}
	for _, provider := range config.Vendors {
		e, err := Resolve(c, "")
		if err != nil || e.Provider != provider || e.Price == nil || Usable(c)[0].Ref() != e.Name {
			t.Fatalf("got %+v, %v; want the default of %s, and that first in the list", e, err, provider)
		}
		delete(variables, e.KeyEnv)
	}
	if _, err := Resolve(c, ""); !errors.Is(err, config.ErrNoModel) || len(Usable(c)) > 0 {
		t.Errorf("with no key, got %v and %v", err, Usable(c))
	}
}
