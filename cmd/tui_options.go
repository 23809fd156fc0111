package cmd

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"agent/internal/config"
	"agent/internal/console"
	"agent/internal/export"
	"agent/internal/model/catalogue"
	"agent/tui"
)

// screenOptions returns what the TUI gets from the engine, whichever session it shows.
func (o *tuiOptions) screenOptions(a *app) tui.Options {
	options := tui.Options{
		Host: a.host, Companion: a.companion, Jobs: a.Jobs, Workspace: a.Dir, Demo: a.Demo,
		Environ: a.Environ, Settings: a.Config.Terminal, Rules: a.Config,
		Export:  func(ctx context.Context, request tui.Export) (string, error) { return o.export(ctx, a, request) },
		Servers: func() tui.Servers { return a.MCP() },
		Prompts: a.Project.Prompts,
	}
	if !a.Demo {
		options.Models = func() []tui.Model { return tuiModels(catalogue.Usable(a.Config)) }
	}
	return options
}

func tuiModels(offered []catalogue.Model) (models []tui.Model) {
	for _, m := range offered {
		models = append(models, tui.Model{Name: m.Ref(), Window: m.ContextWindow, Price: *cmp.Or(m.Price, &config.Price{})})
	}
	return models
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

// firstRun shows the set-up screen. It stores the model that the user picks, or switches to the demo.
func (o *tuiOptions) firstRun(ctx context.Context) error {
	c, err := o.loadConfig()
	if err != nil {
		return err
	}
	options := tui.SetupOptions{Save: c.Remember}
	for _, p := range c.Providers() {
		if p.Cloud == config.Bedrock && p.URL == "" {
			continue // Bedrock needs a region, which the set-up screen does not ask for.
		}
		options.Providers = append(options.Providers, tui.Provider{
			Name: p.Name, About: cmp.Or(p.About, p.URL), NeedsKey: p.NeedsKey, Models: tuiModels(catalogue.Open(c.DataDir).Models(p)),
			AskURL: p.URL == "" && p.URLFrom == "", AskKey: !p.HasKey() && p.Name != "ollama",
		})
	}
	outcome, err := tui.Setup(ctx, options)
	switch {
	case err != nil || ctx.Err() != nil:
		return cmp.Or(err, ctx.Err())
	case outcome == tui.SetupLeft:
		return usage("%w", config.ErrNoModel)
	case outcome == tui.SetupDemo:
		o.demo, o.latest, o.session, o.prompt = true, false, "", ""
	}
	return nil
}

// needsFirstRun reports whether err is one that firstRun can mend.
func (o *tuiOptions) needsFirstRun(err error) bool {
	return errors.Is(err, config.ErrNoModel) && console.IsTerminal(o.In) && console.IsTerminal(o.Out)
}
