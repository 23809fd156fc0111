package cmd

import (
	"cmp"
	"context"

	"agent/internal/config"
	"agent/internal/export"
	"agent/internal/model/catalogue"
	"agent/internal/session"
	"agent/tui"
	"agent/tui/command"
	"agent/tui/firstrun"
	"agent/tui/status"
)

// screenOptions returns what the TUI gets from the engine, whichever session it shows.
func (o *tuiOptions) screenOptions(a *app) tui.Options {
	settings := a.Config.Terminal
	options := tui.Options{
		Host: a.host, Companion: a.companion, Workspace: a.Dir, Demo: a.Demo, Environ: a.Environ, ReadText: config.ReadText,
		ReleaseMouse: settings.Mouse != nil && !*settings.Mouse,
		Quiet:        settings.Notify == config.NotifyOff, DesktopNotices: settings.Notify == config.NotifyDesktop,
		Export: func(ctx context.Context, request command.Export) (string, error) { return o.export(ctx, a, request) },
	}
	if !a.Demo {
		options.NewWorktree = a.createWorktree
		options.Models = func() []status.Model { return tuiModels(catalogue.Usable(a.Config)) }
	}
	return options
}

func tuiModels(offered []catalogue.Model) (models []status.Model) {
	for _, m := range offered {
		price := cmp.Or(m.Price, &config.Price{})
		models = append(models, status.Model{Name: m.Ref(), Window: m.ContextWindow, InputPrice: price.Input, OutputPrice: price.Output})
	}
	return models
}

// export serves /export. A relative path starts in the workspace or, since the demo's
// workspace is deleted, in the folder where the demo was started.
func (o *tuiOptions) export(ctx context.Context, a *app, request command.Export) (string, error) {
	file := export.File{Path: request.File, Format: request.Format, Replace: request.Replace}
	info, err := session.Call(ctx, a.host.Session(request.SessionID), session.Describe{})
	if err != nil {
		return "", err
	}
	folder := info.Workspace
	if a.Demo {
		folder = o.dir
	}
	if err := file.Locate(folder, request.SessionID); err != nil {
		return "", err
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
	options := firstrun.Options{
		CleanURL: config.CleanURL, CleanKey: config.CleanKey, MaxKeySize: config.MaxKeySize,
		Save:  func(choice firstrun.Choice) error { return c.Remember(config.Choice(choice)) },
		Found: describeInheritable(c),
		Inherit: func(accepted bool) error {
			if accepted {
				return c.RememberInherit(c.Inheritable())
			}
			return c.RememberInherit(nil)
		},
	}
	for _, p := range c.Providers() {
		if p.Cloud == config.Bedrock && p.URL == "" {
			continue // Bedrock needs a region, which the set-up screen does not ask for.
		}
		options.Providers = append(options.Providers, firstrun.Provider{
			Name: p.Name, About: cmp.Or(p.About, p.URL), NeedsKey: p.NeedsKey, Models: tuiModels(catalogue.Open(c.DataDir).Models(p)),
			AskURL: p.URL == "" && p.URLFrom == "", AskKey: !p.HasKey() && p.Name != "ollama",
		})
	}
	outcome, err := firstrun.Run(ctx, options)
	switch {
	case err != nil || ctx.Err() != nil:
		return cmp.Or(err, ctx.Err())
	case outcome == firstrun.Left:
		return usage("%w", config.ErrNoModel)
	case outcome == firstrun.Demo:
		o.demo, o.latest, o.session, o.prompt, o.worktree = true, false, "", "", worktreeFlag{}
	}
	return nil
}
