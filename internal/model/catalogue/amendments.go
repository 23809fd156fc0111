package catalogue

import (
	"path"
	"slices"
	"strings"
	"time"

	"charm.land/catwalk/pkg/catwalk"

	"agent/internal/config"
)

// This file holds what Catwalk's data lacks. The figures and dates come from the price list of LiteLLM
// 1.115.1 and the model list of Anthropic's SDK.

// additions lists a provider's models that Catwalk does not have. If Catwalk gains one, its entry is used
// instead.
func additions(provider string) []catwalk.Model {
	toMax, toHigh := []string{"low", "medium", "high", "xhigh", "max"}, []string{"low", "medium", "high"}
	entry := func(id, name string, window, output int64, levels []string, in, out, write, read float64) catwalk.Model {
		return catwalk.Model{
			ID: id, Name: name, ContextWindow: window, DefaultMaxTokens: output, CanReason: true, ReasoningLevels: levels, SupportsImages: true,
			CostPer1MIn: in, CostPer1MOut: out, CostPer1MInCached: write, CostPer1MOutCached: read,
		}
	}
	switch provider {
	case "anthropic":
		return []catwalk.Model{
			entry("claude-fable-5-2", "Claude Fable 5.2", 1_000_000, 128_000, toMax, 8, 40, 10, 0.2),
			entry("claude-haiku-5-5", "Claude Haiku 5.5", 1_000_000, 128_000, toMax, 0.1, 0.5, 0.125, 0.01),
			entry("claude-mythos-5-2", "Claude Mythos 5.2", 1_000_000, 128_000, toMax, 8, 40, 10, 0.2),
		}
	case "openai":
		return []catwalk.Model{
			entry("gpt-6.3-astra", "GPT-6.3 Astra", 1_050_000, 128_000, toMax, 8, 40, 10, 0.4),
			entry("gpt-6.2-astra", "GPT-6.2 Astra", 1_050_000, 128_000, toMax, 8, 40, 10, 0.4),
			entry("gpt-6.2-sol", "GPT-6.2 Sol", 1_050_000, 128_000, toMax, 2, 10, 2.5, 0.1),
		}
	case "gemini":
		return []catwalk.Model{
			entry("gemini-4-carbon", "Gemini 4 Carbon", 1_048_576, 65_536, toHigh, 4, 20, 0, 0.2),
			entry("gemini-4-neon", "Gemini 4 Neon", 1_048_576, 65_536, toHigh, 3, 15, 0, 0.15),
			entry("gemini-4-hydrogen", "Gemini 4 Hydrogen", 1_048_576, 65_536, toHigh, 1.5, 7.5, 0, 0.075),
			entry("gemini-3.1-pro-preview", "Gemini 3.1 Pro Preview", 1_048_576, 65_536, toHigh, 2, 12, 0, 0.2),
		}
	}
	return nil
}

// isRetired reports whether a model's maker has shut it down by now.
func isRetired(id string, now time.Time) bool {
	name := path.Base(plainName(id))
	if strings.HasPrefix(name, "claude") {
		name = strings.ReplaceAll(name, ".", "-") // OpenRouter writes versions with a dot.
	}
	today := now.Format(time.DateOnly)
	for _, retirement := range retirements {
		if retirement.date <= today && slices.Contains(strings.Fields(retirement.models), name) {
			return true
		}
	}
	return false
}

var retirements = []struct{ date, models string }{
	{"", "claude-opus-4 claude-opus-4-1 claude-sonnet-4"}, // Anthropic's SDK no longer lists these.
	{"2026-03-09", "gemini-3-pro-preview"},
	{"2026-05-25", "gemini-3.1-flash-lite-preview"},
	{"2026-07-23", "gpt-5-codex gpt-5.1-codex gpt-5.1-codex-max gpt-5.1-codex-mini gpt-5.2-codex gpt-5-chat gpt-5.1-chat"},
	{"2026-08-10", "gpt-5.2-chat gpt-5.3-chat"},
	{"2026-10-23", "gpt-4 gpt-4.1-nano o1 o1-pro o3-mini o4-mini"},
	{"2026-11-30", "claude-sonnet-4-5"},
	{"2026-12-01", "gemini-2.5-flash gemini-2.5-pro"},
	{"2026-12-11", "gpt-5 gpt-5-mini gpt-5-nano gpt-5-pro o3 o3-pro"},
	{"2026-12-15", "gemini-4-argon"},
	{"2027-01-14", "gpt-4.1 gpt-4.1-mini gpt-4o gpt-4o-mini"},
	{"2027-01-22", "claude-opus-4-5"},
	{"2027-04-01", "gpt-5.1 gpt-5.3-codex gpt-5.4-nano"},
	{"2027-05-07", "gemini-3.1-flash-lite"},
}

// levelsOf returns m's effort levels, corrected for OpenAI's models. From GPT-5.1 on, "minimal" is
// rejected and most accept "none", which Catwalk's entries often do not reflect.
func levelsOf(m catwalk.Model) []string {
	levels, l := slices.Clone(m.ReasoningLevels), parseName(m.ID)
	if l.brand != "gpt" || !l.atLeast(5, 1) || len(levels) == 0 {
		return levels
	}
	levels = slices.DeleteFunc(levels, func(level string) bool { return level == "minimal" })
	general := !l.atLeast(6) && slices.Contains([]string{"gpt", "gpt-mini", "gpt-nano", "gpt-sol", "gpt-terra", "gpt-luna"}, l.family)
	named := slices.Contains([]string{"gpt-5.3-codex", "gpt-6-sol", "gpt-6-luna", "gpt-6.1-terra"}, path.Base(plainName(m.ID)))
	if (general || named) && !slices.Contains(levels, "none") {
		levels = slices.Insert(levels, 0, "none")
	}
	if l.atLeast(5, 2) && !slices.Contains(levels, "xhigh") {
		levels = append(levels, "xhigh")
	}
	return levels
}

// withLongContextPrice adds to p the higher price that some vendors charge for the whole of a request
// above a certain length.
func withLongContextPrice(p config.Price, m catwalk.Model) *config.Price {
	var above int
	var input, output float64 // These multiply the usual prices.
	switch l := parseName(m.ID); {
	case l.brand == "gpt" && l.atLeast(5, 4) && m.ContextWindow > 400_000:
		above, input, output = 272_000, 2, 1.5
	case strings.HasPrefix(l.family, "gemini-pro") && l.atLeast(2, 5):
		above, input, output = 200_000, 2, 1.5
	case l.brand == "grok" && l.atLeast(4, 3):
		above, input, output = 200_000, 2, 2
	case l.family == "claude-haiku" && slices.Equal(l.version, []int{5, 5}):
		above, input, output = 100_000, 5, 5
	}
	if above > 0 && int(m.ContextWindow) > above && p.Input > 0 {
		p.LongAbove = above
		p.Long = &config.Price{Input: p.Input * input, Output: p.Output * output, CacheRead: p.CacheRead * input, CacheWrite: p.CacheWrite * input}
	}
	return &p
}
