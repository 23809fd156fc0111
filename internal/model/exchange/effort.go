package exchange

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"agent/internal/config"
)

// Reasons says whether a request to e may speak of reasoning: the model is known
// to reason, or nothing is known and the user has set an effort.
func Reasons(e config.Endpoint) bool {
	if e.Reasons != nil {
		return *e.Reasons
	}
	return e.Effort != ""
}

// ladder has the providers' names for efforts, from the least.
var ladder = []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}

// Level returns the provider's name for e.Effort, or "" if none is to be sent.
func (t *Terms) Level(e config.Endpoint) string {
	if e.Effort == "" || !Reasons(e) || !t.Use(Effort) {
		return ""
	}
	levels := t.levels
	if levels == nil {
		levels = levelsOf(e)
	}
	t.sent.level = pickLevel(levels, e.Effort)
	return t.sent.level
}

// pickLevel returns the least of levels that reaches effort, or else the highest.
func pickLevel(levels []string, effort string) (found string) {
	wanted := slices.Index(ladder, effort) // "off" is below them all
	for rung, level := range ladder {
		if !slices.Contains(levels, level) {
			continue
		}
		found = level
		if rung >= wanted {
			break
		}
	}
	return found
}

// levelsOf returns the levels that the model is thought to take.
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

// changeLevel takes the levels that r offers in place of the one that was sent.
func (t *Terms) changeLevel(r *refusal) bool {
	words, sent := r.allWords(), t.sent.level
	if sent == "" || !matchesAll(words, effortWords+`|['"]`+sent+`['"]|cannot be disabled`) {
		return false
	}
	// A temperature that conflicts with the effort is the one to give way.
	if t.sent.features&Temperature != 0 && strings.Contains(words, "temperature") {
		return false
	}
	var offered []string
	if start := regexp.MustCompile(`values are|one of|should be|must be|(valid|supported) (levels|values)`).FindStringIndex(words); start != nil {
		offered = regexp.MustCompile(`\b(`+strings.Join(ladder, "|")+`)\b`).FindAllString(words[start[1]:], -1)
	}
	if offered == nil && sent == "none" && matchesAll(words, `\bnone\b|cannot be disabled`) {
		offered = []string{"low", "medium", "high"}
	}
	offered = slices.DeleteFunc(offered, func(level string) bool { return level == sent })
	// A server that refuses a level from its own list gets no effort at all.
	if len(offered) == 0 || t.levels != nil {
		return false
	}
	t.levels = offered
	return true
}

// fixesTemperature knows OpenAI's models, which take no temperature while they reason.
func fixesTemperature(e config.Endpoint) bool {
	reasons := matchesAll(path.Base(e.ID), `^(gpt-[5-9]|o\d)`) && (e.Reasons == nil || *e.Reasons)
	return reasons && (e.Effort != "off" || !slices.Contains(levelsOf(e), "none"))
}

// Budget is effort in tokens, for a model that has no levels. Every such model
// takes the highest.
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
