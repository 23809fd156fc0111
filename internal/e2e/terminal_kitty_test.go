//go:build linux

package e2e

import (
	"testing"

	model "agent/internal/model/modeltest"
)

func TestTheTerminalIsAskedForThePositionsOfKeys(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	w.env = append(w.env, "TERM=xterm-256color")
	waitForText(t, startOnPTY(t, w.Command()).printed.String, "\x1b[>5u")
}
