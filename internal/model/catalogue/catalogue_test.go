package catalogue

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"charm.land/catwalk/pkg/catwalk"

	"agent/internal/config"
)

// unlikeTheDefault picks a model of OpenRouter's from the data, which changes
// with each version of it.
func unlikeTheDefault(t *testing.T) (id string, contextWindow int) {
	t.Helper()
	for _, provider := range builtIn().Providers {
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
		if e := Open(t.TempDir()).Complete(c.endpoint); e.ContextWindow != c.window || *e.Images != c.images {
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
		{config.Endpoint{Provider: "openai", ID: "gpt-5.5"}, config.Price{Input: 5, Output: 30, CacheRead: 0.5, CacheWrite: 5,
			LongAbove: 272_000, Long: &config.Price{Input: 10, Output: 45, CacheRead: 1, CacheWrite: 10}}},
		{config.Endpoint{Provider: "gemini", ID: "gemini-3.1-pro-preview"}, config.Price{Input: 2, Output: 12, CacheRead: 0.2, CacheWrite: 2,
			LongAbove: 200_000, Long: &config.Price{Input: 4, Output: 18, CacheRead: 0.4, CacheWrite: 4}}},
		{config.Endpoint{Cloud: config.Bedrock, ID: "global.anthropic.claude-haiku-4-5-20251001-v1:0"}, config.Price{Input: 1, Output: 5, CacheRead: 0.1, CacheWrite: 1.25}},
		{config.Endpoint{Cloud: config.Vertex, ID: "claude-haiku-4-5@20251001"}, config.Price{Input: 1, Output: 5, CacheRead: 0.1, CacheWrite: 1.25}},
		{config.Endpoint{Cloud: config.Azure, ID: "gpt-4.1"}, config.Price{Input: 2, Output: 8, CacheRead: 0.5, CacheWrite: 2}},
		{config.Endpoint{Provider: "gemini", ID: "gemini-3.7-flash"}, config.Price{Input: 0.75, Output: 3.75, CacheRead: 0.075, CacheWrite: 0.75}},
		{config.Endpoint{Provider: "openai", ID: "gpt-5.5", Price: &config.Price{}}, config.Price{}},
	} {
		if e := Open(t.TempDir()).Complete(c.endpoint); e.Price == nil || !reflect.DeepEqual(*e.Price, c.want) || e.MaxOutput == 0 || e.Reasons == nil {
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

func TestANewerModelTakesAfterItsFamily(t *testing.T) {
	for name, want := range map[string]struct {
		window int
		levels string
	}{
		"anthropic/claude-opus-7-1-20280101":   {1_000_000, "low medium high xhigh max"},
		"anthropic/claude-ballad-7":            {1_000_000, "low medium high xhigh max"},
		"openai/gpt-7.1-luna":                  {1_050_000, "low medium high xhigh max"},
		"openai/gpt-5.7-mini":                  {400_000, "low medium high xhigh"},
		"gemini/gemini-5-flash-preview":        {1_048_576, "low medium high"},
		"gemini/gemini-flash-latest":           {1_048_576, "low medium high"},
		"openrouter/anthropic/claude-opus-7.5": {1_000_000, "low medium high"},
		// These follow no known model.
		"openai/gpt-3.5-turbo":     {128_000, ""},
		"openai/gpt-7-chat-latest": {128_000, ""},
		"compat/claude-opus-7":     {128_000, ""},
		"ollama/qwen3":             {4096, ""},
	} {
		provider, id, _ := strings.Cut(name, "/")
		e := Open(t.TempDir()).Complete(config.Endpoint{Provider: provider, ID: id})
		if e.ContextWindow != want.window || strings.Join(e.Levels, " ") != want.levels || e.Price != nil {
			t.Errorf("%s has %d tokens, the levels %q and the price %v; want %v and no price", name, e.ContextWindow, e.Levels, e.Price, want)
		}
	}
}

func TestOnlyModelsThatTakeNoneListIt(t *testing.T) {
	for name, want := range map[string]bool{
		"openai/gpt-5.1": true, "openai/gpt-5.4-mini": true, "openai/gpt-5.5": true, "openai/gpt-6-luna": true, "openrouter/openai/gpt-5.6-sol": true,
		"openai/gpt-5": false, "openai/gpt-5.5-pro": false, "openai/gpt-6.1-sol": false, "openai/gpt-6-astra": false, "openai/o3": false,
	} {
		provider, id, _ := strings.Cut(name, "/")
		if e := Open(t.TempDir()).Complete(config.Endpoint{Provider: provider, ID: id}); e.Price == nil || slices.Contains(e.Levels, "none") != want {
			t.Errorf("%s has the levels %q", name, e.Levels)
		}
	}
}

func TestARetiredModelIsKnownButNotOffered(t *testing.T) {
	c := Open(t.TempDir())
	for provider, id := range map[string]string{"openai": "gpt-5.1-codex", "gemini": "gemini-3-pro-preview", "openrouter": "anthropic/claude-opus-4.1"} {
		if slices.ContainsFunc(c.Models(config.Provider{Name: provider}), func(m Model) bool { return m.ID == id }) {
			t.Errorf("%s is offered", id)
		}
		if c.Complete(config.Endpoint{Provider: provider, ID: id}).Price == nil {
			t.Errorf("%s is unknown", id)
		}
	}
	lastDay := time.Date(2027, 1, 21, 23, 0, 0, 0, time.UTC)
	if id := "claude-opus-4-5-20251101"; isRetired(id, lastDay) || !isRetired(id, lastDay.Add(time.Hour)) {
		t.Errorf("%s does not retire on its day", id)
	}
}

func TestTheDefaultGeminiIsAFlash(t *testing.T) {
	if id := Open(t.TempDir()).Default("gemini"); !strings.HasSuffix(id, "-flash") {
		t.Errorf("the default is %s, which the free tier lacks", id)
	}
}

func TestTheBuiltInDataIsSound(t *testing.T) {
	if err := validate(builtIn().Providers); err != nil {
		t.Error(err)
	}
}
