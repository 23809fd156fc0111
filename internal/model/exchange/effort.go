package exchange

import (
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

// Level is the provider's name for e.Effort: the least of the model's levels that
// reaches it, or else the highest. It is empty when the model is left to choose.
func Level(e config.Endpoint) string {
	if e.Effort == "" || !Reasons(e) {
		return ""
	}
	taken := e.Levels
	if len(taken) == 0 {
		taken = []string{"none", "low", "medium", "high"}
	}
	ladder := []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}
	wanted := slices.Index(ladder, e.Effort) // "off" is below them all
	var found string
	for rung, level := range ladder {
		// The catalogue lists a level that OpenAI dropped after the first GPT-5.
		if !slices.Contains(taken, level) || level == "minimal" && strings.HasPrefix(e.ID, "gpt-5.") {
			continue
		}
		if found = level; rung >= wanted {
			break
		}
	}
	return found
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
