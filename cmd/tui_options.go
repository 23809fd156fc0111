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

// screenOptions returns what the TUI gets from the engine, whichever session it shows.
func (o *tuiOptions) screenOptions(a *app) tui.Options {
	options := tui.Options{
		Host: a.host, Companion: a.companion, Jobs: a.Jobs, Workspace: a.Dir, Demo: a.Demo,
		Environ: a.Environ, Settings: a.Config.Terminal, Rules: a.Config,
		Export: func(ctx context.Context, request tui.Export) (string, error) { return o.export(ctx, a, request) },
		Servers: func() tui.Servers { return a.MCP() },
		Prompts: a.Project.Prompts,
	}
	if !a.Demo {
		options.Models = a.usableModels
	}
	return options
}

// export serves /export. A relative path starts in the workspace or, since the demo's
// workspace is deleted, in the folder where the demo was started.
func (o *tuiOptions) export(ctx context.Context, a *app, request tui.Export) (path string, err error) {
	file := export.File{Path: request.File, Format: request.Format, Replace: request.Replace}
	if err := file.ChooseFormat(); err != nil {
		return "", err
	}
	name := file.DefaultName(request.SessionID)
	file.Path = cmp.Or(file.Path, name)
	folder := a.Dir
	if rest, atHome := strings.CutPrefix(file.Path, "~/"); atHome {
		file.Path = rest
		folder, err = os.UserHomeDir()
	} else if a.Demo {
		folder, err = filepath.Abs(o.dir)
	}
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(file.Path) {
		file.Path = filepath.Join(folder, file.Path)
	}
	if stat, err := os.Stat(file.Path); err == nil && stat.IsDir() {
		file.Path = filepath.Join(file.Path, name)
	}
	document, err := readExport(ctx, a.host.Session(request.SessionID), false)
	if err != nil {
		return "", err
	}
	return file.Path, file.Write(document)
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
