package catalogue

import (
	"strings"
	"testing"

	"agent/internal/config"
)

func TestASiblingIsAtTheSameProvider(t *testing.T) {
	env := map[string]string{"AGENT_HOME": t.TempDir(), "ANTHROPIC_API_KEY": "dummy", "OPENAI_API_KEY": "dummy"}
	c, err := config.Load(func(name string) string { return env[name] }, "")
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ current, wanted, prefix string }{
		{"anthropic/claude-opus-4-6", "haiku", "anthropic/claude-haiku-"},
		{"anthropic/claude-opus-4-6", "claude-3-5-sonnet-20241022", "anthropic/claude-sonnet-"},
		{"anthropic/claude-opus-4-6", "opus", ""},
		{"openai/gpt-5", "haiku", ""},
		{"ollama/claude-opus-4-6", "haiku", ""},
	} {
		if got := Sibling(c, test.current, test.wanted); !strings.HasPrefix(got, test.prefix) || test.prefix == "" && got != "" {
			t.Errorf("%s beside %s is %q, want %q", test.wanted, test.current, got, test.prefix)
		}
	}
}
