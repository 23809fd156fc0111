package cmd

import (
	"os/exec"
	"path/filepath"
	"time"

	"agent/internal/channel/program"
	"agent/internal/config"
)

// lastReplies is how long replies that are on their way can delay the exit.
const lastReplies = 2 * time.Second

// newPrograms starts nothing. A command that stays calls Listen; for any other,
// the first run starts them, to send and to act.
func (a *app) newPrograms() *program.Programs {
	connectors := a.config.Connectors
	if a.demo {
		connectors = nil
	}
	return program.New(connectors, program.Options{Workspace: a.workspace, Environ: a.environ, DataDir: a.config.DataDir})
}

// closeHost closes the host and then the programs, which carry its last replies.
func (a *app) closeHost() error {
	defer a.programs.Close()
	defer time.AfterFunc(lastReplies, a.programs.Close).Stop()
	return a.host.Close()
}

// describeProgram says whether a connector can start, without starting it.
func (a *app) describeProgram(c config.Connector) string {
	problem := program.Obstacle(c)
	if problem == "" && !a.canRun(c.Command[0]) {
		problem = c.Command[0] + " is missing, or is not executable"
	}
	return describeServer(config.MCPServer{Command: c.Command, Problem: problem})
}

// canRun looks for a program as a command that starts in the workspace does.
func (a *app) canRun(name string) bool {
	if filepath.Base(name) != name && !filepath.IsAbs(name) {
		name = filepath.Join(a.workspace, name)
	}
	_, err := exec.LookPath(name)
	return err == nil
}
