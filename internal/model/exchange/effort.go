package exchange

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"agent/internal/config"
)

// Reasons reports whether a request to e may have reasoning settings. It may if the model is known to
// reason, or if that is unknown and the user has set an effort.
func Reasons(e config.Endpoint) bool {
	if e.Reasons != nil {
		return *e.Reasons
	}
	return e.Effort != ""
}

// effortLevels are the providers' names for reasoning efforts, the lowest first.
var effortLevels = []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}

// Level returns the provider's name for e.Effort, or "" if none is to be sent.
func (c *Capabilities) Level(e config.Endpoint) string {
	if e.Effort == "" || !Reasons(e) || !c.Use(Effort) {
		return ""
	}
	levels := c.levels
	if levels == nil {
		levels = levelsOf(e)
	}
	c.sent.level = pickLevel(levels, e.Effort)
	return c.sent.level
}

// pickLevel returns the lowest of levels that is at least effort. If there is none, it returns the
// highest.
func pickLevel(levels []string, effort string) (found string) {
	wanted := slices.Index(effortLevels, effort) // "off" gives -1, which is below every level.
	for rank, level := range effortLevels {
		if !slices.Contains(levels, level) {
			continue
		}
		found = level
		if rank >= wanted {
			break
		}
	}
	return found
}

// levelsOf returns the effort levels that e's model is assumed to accept.
func levelsOf(e config.Endpoint) []string {
	levels := slices.Clone(e.Levels)
	if len(levels) == 0 {
		levels = []string{"none", "low", "medium", "high"}
	}
	// With GPT-5.1, "none" replaced "minimal", which the catalogue does not always
	// reflect. The Codex, Pro and Chat variants cannot stop reasoning.
	if name := path.Base(e.ID); strings.HasPrefix(name, "gpt-5.") {
		levels = slices.DeleteFunc(levels, func(level string) bool { return level == "minimal" })
		if !strings.Contains(name, "-codex") && !strings.Contains(name, "-pro") && !strings.Contains(name, "-chat") {
			levels = append(levels, "none")
		}
	}
	return levels
}

// changeLevel handles an error that rejects the effort level and lists the valid ones. It reports whether
// the next attempt will use another level.
func (c *Capabilities) changeLevel(r *serverError) bool {
	text, sent := r.fullText(), c.sent.level
	if sent == "" || !matchesAll(text, effortPattern+`|['"]`+sent+`['"]|cannot be disabled`) {
		return false
	}
	// If the temperature conflicts with the effort, the temperature is dropped instead.
	if c.sent.features&Temperature != 0 && strings.Contains(text, "temperature") {
		return false
	}
	var offered []string
	if start := regexp.MustCompile(`values are|one of|should be|must be|(valid|supported) (levels|values)`).FindStringIndex(text); start != nil {
		offered = regexp.MustCompile(`\b(`+strings.Join(effortLevels, "|")+`)\b`).FindAllString(text[start[1]:], -1)
	}
	if offered == nil && sent == "none" && matchesAll(text, `\bnone\b|cannot be disabled`) {
		offered = []string{"low", "medium", "high"}
	}
	offered = slices.DeleteFunc(offered, func(level string) bool { return level == sent })
	// If the server rejects a level from its own list, dropFeature removes the effort altogether.
	if len(offered) == 0 || c.levels != nil {
		return false
	}
	c.levels = offered
	return true
}

// rejectsTemperature reports whether e is an OpenAI model that will reason, and so accepts no temperature.
func rejectsTemperature(e config.Endpoint) bool {
	reasons := matchesAll(path.Base(e.ID), `^(gpt-[5-9]|o\d)`) && (e.Reasons == nil || *e.Reasons)
	return reasons && (e.Effort != "off" || !slices.Contains(levelsOf(e), "none"))
}

// Budget converts an effort to a number of thinking tokens, for a model that has no effort levels. Every
// such model accepts the largest of these numbers.
func Budget(effort string) int {
	switch effort {
	case "off":
		return 0
	case "low":
		return 2048
	case "high":
		return 16384
	case "max":
		return 24576
	default:
		return 8192
	}
}
