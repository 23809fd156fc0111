package cmd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"agent/internal/config"
	"agent/internal/model/catalogue"
	"agent/internal/transcript"
)

type modelsOptions struct {
	*invocation
	refresh, asJSON bool
}

func newModels(inv *invocation) *cobra.Command {
	o := &modelsOptions{invocation: inv}
	c := &cobra.Command{
		Use:   "models [PROVIDER]",
		Short: "List the models on offer, or refresh the catalogue",
		Long: `List the models that you can reach, or those of one provider, with their context
window and their price in US dollars for a million tokens. Nothing is contacted unless
you pass --refresh, which fetches the catalogue from ` + catalogue.Source + `,
or from the server in CATWALK_URL.`,
		Example: `  agent models
  agent models bedrock
  agent models --refresh`,
		ValidArgs: slices.Concat(config.Vendors, config.Clouds),
		Args:      func(c *cobra.Command, args []string) error { return arguments(min(len(args), 1))(c, args) },
		RunE:      func(c *cobra.Command, args []string) error { return o.run(c.Context(), args) },
	}
	c.Flags().BoolVar(&o.refresh, "refresh", false, "fetch the latest catalogue first")
	c.Flags().BoolVar(&o.asJSON, "json", false, "print a JSON array")
	return c
}

func (o *modelsOptions) run(ctx context.Context, args []string) error {
	c, err := o.loadConfig()
	if err != nil {
		return err
	}
	if slices.Equal(args, []string{"refresh"}) {
		o.refresh, args = true, nil
	}
	if o.refresh {
		if err := catalogue.Refresh(ctx, cmp.Or(o.env.Get("CATWALK_URL"), catalogue.Source), c.DataDir); err != nil {
			return cmp.Or(ctx.Err(), fmt.Errorf("cannot refresh the catalogue, which stays as it was: %w", err))
		}
	}
	models, err := listModels(c, args)
	if err != nil {
		return usage("%w", err)
	}
	if o.asJSON {
		return o.printJSON(models)
	}
	err = o.printTable(models)
	o.Note("The catalogue is of %s. `agent models --refresh` fetches the latest.", catalogue.Open(c.DataDir).Date().Format(time.DateOnly))
	return err
}

// listModels lists the models of the providers that are named. With none named it lists
// those that can be reached or, for a user who has no key yet, those of every vendor.
func listModels(c *config.Config, providers []string) ([]catalogue.Model, error) {
	usable := catalogue.Usable(c)
	if len(providers) == 0 {
		if len(usable) > 0 {
			return usable, nil
		}
		providers = config.Vendors
	}
	var models []catalogue.Model
	for _, name := range providers {
		p, err := c.Provider(name)
		if err != nil {
			return nil, err
		}
		offered := catalogue.Open(c.DataDir).Models(p)
		if len(offered) == 0 {
			offered = slices.DeleteFunc(slices.Clone(usable), func(m catalogue.Model) bool { return m.Provider != p.Name })
		}
		models = append(models, offered...)
	}
	if len(models) == 0 {
		return nil, errors.New("the catalogue does not list this provider's models: use the name that its server has for one")
	}
	return models, nil
}

func (o *modelsOptions) printTable(models []catalogue.Model) error {
	table := tabwriter.NewWriter(o.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "MODEL\tWINDOW\tIN / OUT")
	for _, m := range models {
		window, price := "unknown", "unknown"
		if m.ContextWindow > 0 {
			window = strconv.Itoa(m.ContextWindow)
		}
		if p := m.Price; p != nil {
			price = fmt.Sprintf("$%.2f / $%.2f", p.Input, p.Output)
			if p.Long != nil {
				price += fmt.Sprintf(" ($%.2f / $%.2f above %d)", p.Long.Input, p.Long.Output, p.LongAbove)
			}
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", transcript.Line(m.Ref()), window, price)
	}
	return table.Flush()
}

func (o *modelsOptions) printJSON(models []catalogue.Model) error {
	rows := []map[string]any{}
	for _, m := range models {
		row := map[string]any{"model": m.Ref(), "name": m.Name, "context_window": m.ContextWindow}
		if m.Price != nil {
			row["price"] = priceObject(m.Price)
		}
		rows = append(rows, row)
	}
	return json.NewEncoder(o.Out).Encode(rows)
}

// priceObject returns a price under the keys that the config uses for it.
func priceObject(p *config.Price) map[string]any {
	object := map[string]any{"input": p.Input, "output": p.Output, "cache_read": p.CacheRead, "cache_write": p.CacheWrite}
	if p.Long != nil {
		object["long_above"], object["long"] = p.LongAbove, priceObject(p.Long)
	}
	return object
}
