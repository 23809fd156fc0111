package config

import (
	"maps"
	"slices"
)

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
	if _, _, ok := splitName(name); !ok {
		return nil, `must be named PROVIDER/MODEL, as in [models."` + exampleModel + `"]`
	}
	if valueOr(m.ContextWindow, 1) < 1 {
		return []string{"context_window"}, wantTokens
	}
	if valueOr(m.MaxOutput, 1) < 1 {
		return []string{"max_output"}, wantTokens
	}
	if !inRange(m.Temperature, maxTemperature) {
		return []string{"temperature"}, wantTemperature
	}
	if problem := m.Price.check(); problem != "" {
		return []string{"price"}, problem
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
