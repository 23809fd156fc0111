package cmd

import (
	"cmp"
	"context"
	"errors"

	"agent/internal/config"
	"agent/internal/model/catalogue"
	"agent/tui"
)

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
		offer := tui.Provider{
			Name: p.Name, About: cmp.Or(p.About, p.URL), NeedsKey: p.NeedsKey,
			AskURL: p.URL == "" && p.URLFrom == "", AskKey: !p.HasKey() && p.Name != "ollama",
		}
		for _, m := range catalogue.Open(c.DataDir).Models(p) {
			offer.Models = append(offer.Models, tui.Model{Name: m.Ref(), Window: m.ContextWindow, Price: *m.Price})
		}
		options.Providers = append(options.Providers, offer)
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
