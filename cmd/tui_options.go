package cmd

import (
	"agent/internal/model/catalogue"
	"agent/internal/project"
	"agent/tui"
)

// tuiOptions is what a terminal gets from the parts, whichever session it shows.
func (a *app) tuiOptions() tui.Options {
	options := tui.Options{
		Host: a.host, Companion: a.companion, Jobs: a.jobs, Workspace: a.workspace, Demo: a.demo,
		Environ: a.environ, Settings: a.config.Terminal,
		Servers: func() tui.Servers { return a.mcp() },
		Prompts: project.New(a.workspace, a.base.ConfigDir).Prompts,
	}
	if !a.demo {
		options.Models = a.usableModels
	}
	return options
}

func (a *app) usableModels() (models []tui.Model) {
	for _, m := range catalogue.Usable(a.config) {
		model := tui.Model{Name: m.Ref(), Window: m.ContextWindow}
		if m.Price != nil {
			model.Price = *m.Price
		}
		models = append(models, model)
	}
	return models
}
