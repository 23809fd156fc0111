package config

import (
	"maps"
	"math"
	"slices"
)

// modelTable is a [models."PROVIDER/MODEL"] table.
type modelTable struct {
	ContextWindow *int        `toml:"context_window"`
	MaxOutput     *int        `toml:"max_output"`
	Images        *bool       `toml:"images"`
	Reasoning     *bool       `toml:"reasoning"`
	Effort        string      `toml:"effort"`
	Price         *priceTable `toml:"price"`
}

type priceTable struct {
	Input      *float64 `toml:"input"`
	Output     *float64 `toml:"output"`
	CacheRead  *float64 `toml:"cache_read"`
	CacheWrite *float64 `toml:"cache_write"`
}

func (m modelTable) check(name string) (key []string, problem string) {
	const wantTokens = "must be a number of tokens above 0"
	if _, _, ok := splitName(name); !ok {
		return nil, `must be named PROVIDER/MODEL, as in [models."` + exampleModel + `"]`
	}
	if valueOr(m.ContextWindow, 1) < 1 {
		return []string{"context_window"}, wantTokens
	}
	if valueOr(m.MaxOutput, 1) < 1 {
		return []string{"max_output"}, wantTokens
	}
	if m.Price != nil && (m.Price.Input == nil || m.Price.Output == nil) {
		return []string{"price"}, "needs input and output, as in { input = 3, output = 15 }"
	}
	if p := m.Price.price(); p != nil {
		if least := min(p.Input, p.Output, p.CacheRead, p.CacheWrite); least < 0 || math.IsNaN(least) || max(p.Input, p.Output, p.CacheRead, p.CacheWrite) > 1e6 {
			return []string{"price"}, "must be in US dollars for a million tokens, from 0 to 1000000"
		}
	}
	return checkChoice("", m.Effort)
}

// price charges a cached token as any other input, unless the table says otherwise.
func (p *priceTable) price() *Price {
	if p == nil {
		return nil
	}
	return &Price{Input: *p.Input, Output: *p.Output, CacheRead: valueOr(p.CacheRead, *p.Input), CacheWrite: valueOr(p.CacheWrite, *p.Input)}
}

func valueOr[T any](set *T, otherwise T) T {
	if set == nil {
		return otherwise
	}
	return *set
}

// NamedModels lists each PROVIDER/MODEL that the settings mention, the default first.
func (c *Config) NamedModels() []string {
	names := slices.AppendSeq([]string{c.local.Model, c.user.Model, c.firstRun.Model}, maps.Keys(c.file.Models))
	for _, profile := range c.Profiles {
		names = append(names, profile.Model)
	}
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" || name == c.Model })
	if c.Model == "" {
		return names
	}
	return slices.Insert(names, 0, c.Model)
}
