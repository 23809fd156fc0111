package tool

import (
	"os"
	"strings"
)

// showDir is where the prompt tells the model to put files made only to be shown.
const showDir = ".agent/out"

// prepareShowDir creates showDir, ignored by git, if text mentions it, so that
// other workspaces stay untouched. A failure is left for the call itself to meet.
func (env Env) prepareShowDir(text string) {
	if !strings.Contains(text, showDir) {
		return
	}
	// The root keeps a link named .agent from leading out of the workspace.
	root, err := os.OpenRoot(env.Workspace)
	if err != nil {
		return
	}
	defer root.Close()
	if root.MkdirAll(showDir, 0o777) != nil {
		return
	}
	if f, err := root.OpenFile(showDir+"/.gitignore", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err == nil {
		defer f.Close()
		_, _ = f.WriteString("*\n")
	}
}
