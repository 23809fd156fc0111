//go:build unix

package e2e

import (
	"strings"
	"testing"
)

func TestANearMissOfACommandIsAskedAbout(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	for typed, meant := range map[string]string{
		"sesions": "agent sessions", "session list": "agent sessions", "sesion rename a b": "agent sessions", "Doctor": "agent doctor",
		"sned fix the tests": "agent send", "snd hi": "agent send", "logn openai": "agent login", "list": "agent sessions list", "list sessions": "agent sessions list",
		"show abc2def3ghi4": "agent sessions show", "mpc list": "agent mcp", "mco add x -- npx y": "agent mcp", "resume": "agent -c",
		"version": "agent --version", "auth login": "agent login", "config": "agent doctor",
	} {
		w.Start(strings.Fields(typed)...).Exits(2).Prints("did you mean", meant, "agent -- ")
	}
	// Without a terminal, this is as far as a prompt gets.
	for _, prompt := range [][]string{
		{"fix the tests"}, {"fix", "the", "tests"}, {"hello"}, {"list", "files"}, {"show", "dependencies"}, {"mend", "the", "parser"},
		{"logic", "bug"}, {"rust", "version"}, {"model", "the", "orders"}, {"mcp list"}, {"mcp", "is", "slow"}, {"-c", "resume"}, {"--", "sesions"},
	} {
		w.Start(prompt...).Exits(2).Prints("needs a terminal")
	}
	w.InTerminal("mpc", "list").Sees("did you mean", "[exit 2]")
	equal(t, "the number of requests", len(w.model.Requests()), 0)
	w.StartTUI("--", "mcp", "list").Sees("re: mcp list")
	w.Run("send", "sesions").Prints("re: sesions")
}
