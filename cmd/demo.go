package cmd

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"agent/internal/harness"
	"agent/internal/model/demo"
)

// demoGroup stands for the workspace of the demo's sessions, whose own is temporary.
// The page knows a demo by this name.
const demoGroup = "demo"

const demoFarewell = "The demo is temporary: the next one deletes it. To see it again: agent companion --demo"

func demoWorkspace() (string, error) {
	dir, err := os.MkdirTemp("", "agent-demo-")
	if err != nil {
		return "", err
	}
	if err := demo.Workspace(dir); err != nil {
		return "", err
	}
	return resolveFolder(dir)
}

func useDemoModel(agent *harness.Agent) {
	agent.Model, agent.Name, agent.ContextWindow, agent.Images = demo.New(), "demo/scripted", 1<<20, true
}

// purgeOldDemos keeps demos from piling up. One that is running stays.
func (a *app) purgeOldDemos(ctx context.Context) {
	infos, _ := a.host.List()
	for _, info := range infos {
		if info.Owner == nil {
			_ = a.host.Purge(ctx, info.ID) // the next demo tries again
		}
	}
}

// newDemoRender is what the demo's shell script runs, so that the demo needs
// nothing but this binary.
func newDemoRender() *cobra.Command {
	return &cobra.Command{
		Use:    "demo-render CSV DIR",
		Hidden: true,
		Args:   arguments(2),
		RunE:   func(_ *cobra.Command, args []string) error { return demo.Render(args[0], args[1]) },
	}
}
