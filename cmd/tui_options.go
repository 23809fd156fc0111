package cmd

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"agent/internal/model/catalogue"
	"agent/tui"
)

// tuiOptions is what a terminal gets from the parts, whichever session it shows.
func (a *app) tuiOptions() tui.Options {
	options := tui.Options{
		Host: a.host, Companion: a.companion, Jobs: a.Jobs, Workspace: a.Dir, Demo: a.Demo,
		Environ: a.Environ, Settings: a.Config.Terminal, Rules: a.Config, Export: a.exportFromTerminal,
		Servers: func() tui.Servers { return a.MCP() },
		Prompts: a.Project.Prompts,
	}
	if !a.Demo {
		options.Models = a.usableModels
	}
	return options
}

// exportFromTerminal takes a relative name to be in the workspace, but for the demo's, which is deleted.
func (a *app) exportFromTerminal(ctx context.Context, request tui.Export) (path string, err error) {
	o := exportOptions{format: request.Format, output: request.File, force: request.Replace}
	if err := o.chooseFormat(); err != nil {
		return "", err
	}
	o.output = cmp.Or(o.output, o.defaultName(request.SessionID))
	folder := a.Dir
	if rest, atHome := strings.CutPrefix(o.output, "~/"); atHome {
		o.output = rest
		folder, err = os.UserHomeDir()
	} else if a.Demo {
		folder, err = os.Getwd()
	}
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(o.output) {
		o.output = filepath.Join(folder, o.output)
	}
	if stat, err := os.Stat(o.output); err == nil && stat.IsDir() {
		o.output = filepath.Join(o.output, o.defaultName(request.SessionID))
	}
	export, err := a.export(ctx, request.SessionID, false)
	if err != nil {
		return "", err
	}
	return o.output, o.write(export)
}

func (a *app) usableModels() (models []tui.Model) {
	for _, m := range catalogue.Usable(a.Config) {
		model := tui.Model{Name: m.Ref(), Window: m.ContextWindow}
		if m.Price != nil {
			model.Price = *m.Price
		}
		models = append(models, model)
	}
	return models
}
