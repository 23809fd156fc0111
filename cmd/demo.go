package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"agent/internal/model/demo"
)

const demoFarewell = "The demo is temporary: the next one deletes it. To see it again: agent companion --demo"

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
