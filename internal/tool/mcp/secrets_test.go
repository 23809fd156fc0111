package mcp

import (
	"testing"

	"agent/internal/config"
)

func TestSecretsInACommandAreHidden(t *testing.T) {
	s := secretsOf(config.MCPServer{
		Command: []string{"server", "--api-key", "dummy-one", "--token=dummy-two", "folder-name", "postgres://me:dummy-three@localhost"},
		Env:     []string{"DATABASE=postgres://me:dummy-four@localhost", "DEBUG=1"},
	})
	const want = "1 [hidden] [hidden] folder-name [hidden] [hidden]"
	if got := s.line("1 dummy-one dummy-two\nfolder-name dummy-three dummy-four"); got != want {
		t.Errorf("got %q", got)
	}
}
