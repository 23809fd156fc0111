//go:build unix

package workspace

import (
	"strings"
	"testing"
)

func TestAutoModeIsRefusedIfCommandsCouldChangeTheRootFolder(t *testing.T) {
	for _, w := range []*Workspace{
		open(t, Options{Env: newEnv(t), Permissions: Permissions{AddDirs: []string{"/"}}}, ""),
		open(t, Options{Env: newEnv(t)}, `sandbox.writable = ["/"]`),
	} {
		w.Permissions.Mode = "auto"
		if err := w.CheckMode(); err == nil || !strings.Contains(err.Error(), "the root folder cannot be") {
			t.Errorf("got %v", err)
		}
	}
}
