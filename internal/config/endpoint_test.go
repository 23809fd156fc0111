package config

import (
	"errors"
	"reflect"
	"slices"
	"testing"
	"time"
)

const ownProvider = `
model = "lab/org/big"
stream_timeout_seconds = 20
[providers.lab]
base_url = "https://lab.test/v1/"
key_env = "LAB_KEY"
[models."lab/org/big"]
context_window = 9000
images = false
`

func TestResolveTheUsersProvider(t *testing.T) {
	got, err := mustLoad(t, ownProvider, env{"LAB_KEY": "k\r\n", "AGENT_API_KEY": "other"}).Resolve("")
	want := Endpoint{
		Name: "lab/org/big", Provider: "lab", ID: "org/big", API: "chat", BaseURL: "https://lab.test/v1",
		Key: "k", KeyEnv: "LAB_KEY", ContextWindow: 9000, Images: new(false), StreamTimeout: 20 * time.Second,
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestResolveBuiltIns(t *testing.T) {
	const override = "[providers.compat]\nbase_url = 'http://file.test/v1'"
	keys := env{"AGENT_API_KEY": "a", "OPENROUTER_API_KEY": "r", "OPENAI_API_KEY": "o"}
	for _, c := range []struct {
		name, file string
		env        env
		url, key   string
	}{
		{"openrouter/a/b", "", keys, "https://openrouter.ai/api/v1", "r"},
		{"ollama/a:8b", "", keys, "http://127.0.0.1:11434/v1", ""},
		{"compat/a", override, keys, "http://file.test/v1", "a"},
		{"compat/a", override, env{"AGENT_BASE_URL": "http://env.test/v1/chat/completions"}, "http://env.test/v1", ""},
		{"openai/a", "[providers.openai]\nbase_url = 'http://file.test/v1'", keys, "http://file.test/v1", "o"},
	} {
		e, err := mustLoad(t, c.file, c.env).Resolve(c.name)
		if err != nil || e.BaseURL != c.url || e.Key != c.key || e.StreamTimeout != 5*time.Minute {
			t.Errorf("%s gives %+v, %v; want %s with the key %q", c.name, e, err, c.url, c.key)
		}
	}
}

func TestOllamaHost(t *testing.T) {
	for host, want := range map[string]string{
		"box":                     "http://box:11434/v1",
		"box:1":                   "http://box:1/v1",
		":1":                      "http://127.0.0.1:1/v1",
		"0.0.0.0":                 "http://127.0.0.1:11434/v1",
		"::1":                     "http://[::1]:11434/v1",
		"[::]:1":                  "http://127.0.0.1:1/v1",
		"http://box:1/":           "http://box:1/v1",
		"http://box:1/v1":         "http://box:1/v1",
		"https://box.test/ollama": "https://box.test/ollama/v1",
	} {
		if e, err := mustLoad(t, "", env{"OLLAMA_HOST": host}).Resolve("ollama/a"); err != nil || e.BaseURL != want {
			t.Errorf("%s gives %q, %v; want %s", host, e.BaseURL, err, want)
		}
	}
}

func TestResolveErrors(t *testing.T) {
	for _, c := range []struct {
		name string
		env  env
		want string
	}{
		{"qwen3", nil, "must be written PROVIDER/MODEL"},
		{"olama/a", nil, `no provider "olama": use one of anthropic, openai, gemini, openrouter, ollama, compat, lab`},
		{"anthropic/a", nil, "set ANTHROPIC_API_KEY, or run `agent login anthropic`"},
		{"openrouter/a", env{"OPENAI_API_KEY": "s3cret"}, "set OPENROUTER_API_KEY"},
		{"openrouter/a", env{"OPENROUTER_API_KEY": "s3cret\nmore"}, "OPENROUTER_API_KEY holds a line break"},
		{"lab/a", nil, "set LAB_KEY"},
		{"compat/a", nil, "set AGENT_BASE_URL"},
		{"compat/a", env{"AGENT_BASE_URL": "localhost:8080/v1"}, "AGENT_BASE_URL must be an http or https URL"},
		{"compat/a", env{"AGENT_BASE_URL": "http://me:s3cret@box/v1"}, "AGENT_BASE_URL must be an http or https URL"},
		{"compat/a", env{"AGENT_BASE_URL": "http://box:99999/v1"}, "AGENT_BASE_URL must be an http or https URL"},
		{"ollama/a", env{"OLLAMA_HOST": "box:port"}, "OLLAMA_HOST must be HOST"},
	} {
		_, err := mustLoad(t, ownProvider, c.env).Resolve(c.name)
		wantLine(t, err, c.want)
	}
	if _, err := mustLoad(t, "", nil).Resolve(""); !errors.Is(err, ErrNoModel) {
		t.Errorf("with no model, got %v", err)
	}
}

func TestWithoutKeys(t *testing.T) {
	c := mustLoad(t, ownProvider, nil)
	keys := []string{"ANTHROPIC_API_KEY=k", "OPENAI_API_KEY=k", "GEMINI_API_KEY=k", "OPENROUTER_API_KEY=k", "Agent_Api_Key=k", "LAB_KEY=k"}
	others := []string{"PATH=/bin", "LAB_KEYBOARD=us", `=C:=C:\`}
	if got := c.WithoutKeys(slices.Concat(keys, others)); !slices.Equal(got, others) {
		t.Errorf("got %q, want %q", got, others)
	}
	if c.WithoutKeys(keys) == nil {
		t.Error("got nil, with which a child inherits every variable")
	}
}

func TestResolveVendors(t *testing.T) {
	c := mustLoad(t, "effort = 'low'\n[models.'gemini/a']\neffort = 'max'\nprice = { input = 2, output = 8.5, cache_read = 0 }",
		env{"ANTHROPIC_API_KEY": "a", "OPENAI_API_KEY": "o", "GEMINI_API_KEY": "g", "ANTHROPIC_BASE_URL": "http://proxy.test/v1/"})
	for name, want := range map[string][]any{
		"anthropic/a": {MessagesAPI, "http://proxy.test", "a", "low", (*Price)(nil)},
		"openai/a":    {ResponsesAPI, "https://api.openai.com/v1", "o", "low", (*Price)(nil)},
		"gemini/a":    {GeminiAPI, "https://generativelanguage.googleapis.com", "g", "max", &Price{Input: 2, Output: 8.5, CacheWrite: 2}},
	} {
		e, err := c.Resolve(name)
		must(t, err)
		same(t, []any{e.API, e.BaseURL, e.Key, e.Effort, e.Price}, want)
	}
}
