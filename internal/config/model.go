package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Efforts are the settings for how much a model reasons, from the least to the most.
var Efforts = []string{"off", "low", "medium", "high", "max"}

// DefaultEffort is what the user chooses to undo an earlier choice, and leave the effort to the config.
const DefaultEffort = "default"

// CleanEffort returns an effort as Efforts spells it, in whatever case the user wrote it.
func CleanEffort(effort string) string {
	effort = keyword(effort)
	if effort == "none" { // This is OpenAI's word for "off".
		return "off"
	}
	return effort
}

// CheckEffort accepts one of Efforts, or the empty string.
func CheckEffort(effort string) error {
	if effort != "" && !slices.Contains(Efforts, effort) {
		return fmt.Errorf("there is no effort %q: use one of %s", effort, strings.Join(Efforts, ", "))
	}
	return nil
}

// modelTable is a [models."PROVIDER/MODEL"] table.
type modelTable struct {
	ContextWindow *int        `toml:"context_window"`
	MaxOutput     *int        `toml:"max_output"`
	Images        *bool       `toml:"images"`
	Reasoning     *bool       `toml:"reasoning"`
	Effort        string      `toml:"effort"`
	Temperature   *float64    `toml:"temperature"`
	Price         *priceTable `toml:"price"`
}

func (m modelTable) check(name string) (key []string, problem string) {
	const wantTokens = "must be a number of tokens above 0"
	switch _, _, named := splitName(name); {
	case !named:
		return nil, `must be named PROVIDER/MODEL, as in [models."` + exampleModel + `"]`
	case valueOr(m.ContextWindow, 1) < 1:
		return []string{"context_window"}, wantTokens
	case valueOr(m.MaxOutput, 1) < 1:
		return []string{"max_output"}, wantTokens
	case !inRange(m.Temperature, maxTemperature):
		return []string{"temperature"}, wantTemperature
	case m.Price.check() != "":
		return []string{"price"}, m.Price.check()
	}
	return checkChoice("", m.Effort)
}

// inRange reports whether a number is unset, or from 0 to most. It is false for NaN.
func inRange(number *float64, most float64) bool {
	return number == nil || *number >= 0 && *number <= most
}

func valueOr[T any](set *T, otherwise T) T {
	if set == nil {
		return otherwise
	}
	return *set
}

// NamedModels lists each PROVIDER/MODEL that the settings mention, the default first.
func (c *Config) NamedModels() []string {
	names := slices.AppendSeq([]string{c.workspace.Model, c.user.Model, c.firstRun.Model}, maps.Keys(c.merged.Models))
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

// Profile is a [profiles.NAME] table.
type Profile struct {
	// Description tells a model what to give a subagent of this profile.
	Description  string `toml:"description"`
	Instructions string `toml:"instructions"`
	Model        string `toml:"model"`
	Effort       string `toml:"effort"`
	// Tools are the names of the tools, in which * matches anything. Nil means every tool.
	Tools []string `toml:"tools"`
	// Project, if false, leaves out the workspace's path, instructions and skills.
	Project *bool `toml:"project"`
}

func (p Profile) check(name string) (key []string, problem string) {
	if !matches(`^[\w-]+$`, name) {
		return nil, "must have a name of letters, digits, - and _"
	}
	return checkChoice(p.Model, p.Effort)
}

// Price is in US dollars for a million tokens.
type Price struct {
	Input, Output, CacheRead, CacheWrite float64
	// Long, if not nil, applies to the whole of any request that has more than LongAbove input tokens.
	Long      *Price
	LongAbove int
}

// priceTable is the `price` of a [models] table.
type priceTable struct {
	Input      *float64    `toml:"input"`
	Output     *float64    `toml:"output"`
	CacheRead  *float64    `toml:"cache_read"`
	CacheWrite *float64    `toml:"cache_write"`
	LongAbove  int         `toml:"long_above"`
	Long       *priceTable `toml:"long"`
}

func (p *priceTable) check() (problem string) {
	if p == nil {
		return ""
	}
	if p.Input == nil || p.Output == nil {
		return "needs input and output, as in { input = 3, output = 15 }"
	}
	for _, dollars := range []*float64{p.Input, p.Output, p.CacheRead, p.CacheWrite} {
		if !inRange(dollars, 1e6) {
			return "must be in US dollars for a million tokens, from 0 to 1000000"
		}
	}
	if p.LongAbove < 0 || (p.LongAbove > 0) != (p.Long != nil) || p.Long != nil && (p.Long.Long != nil || p.Long.Input == nil || p.Long.Output == nil) {
		return "takes one higher tier, as in long_above = 200000, long = { input = 6, output = 22.5 }"
	}
	return p.Long.check()
}

// price converts the table. A cached token costs the same as other input, unless the table says otherwise.
func (p *priceTable) price() *Price {
	if p == nil {
		return nil
	}
	return &Price{
		Input: *p.Input, Output: *p.Output, CacheRead: valueOr(p.CacheRead, *p.Input), CacheWrite: valueOr(p.CacheWrite, *p.Input),
		Long: p.Long.price(), LongAbove: p.LongAbove,
	}
}
