//go:build unix

package e2e

import (
	"strings"
	"testing"
)

func TestTheShellIsOfferedSessionsAndTheValuesOfFlags(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	kept, trashed := w.NewSession("keep this"), w.NewSession("drop this")
	w.Run("sessions", "trash", trashed)
	w.WriteOwn("config.toml", "[models.'ollama/mine']\n[models.'ollama/$(id)']\n")
	for typed, want := range map[string]string{
		"sessions show":           kept,
		"sessions restore":        trashed,
		"sessions backup " + kept: "",
		"send --session":          kept,
		"--session":               kept,
		"send --effort":           "off low medium high max",
		"--profile":               "build guest reviewer",
		"-m":                      "compat/scripted ollama/mine",
	} {
		args := append(strings.Fields("__completeNoDesc "+typed), "")
		offered := strings.Fields(w.Run(args...).Exits(0).Stdout.String())
		equal(t, "what follows "+typed, strings.Join(offered[:len(offered)-1], " "), want)
	}
}
