package registry

import (
	"testing"

	"agent/internal/config"
)

func TestEveryAPIHasAnAdapter(t *testing.T) {
	for _, api := range config.APIs {
		if adapters[api.Name] == nil {
			t.Errorf("the API %q has no adapter", api.Name)
		}
	}
	if len(adapters) != len(config.APIs) {
		t.Errorf("there are %d adapters for %d APIs", len(adapters), len(config.APIs))
	}
}
