package anthropic

import (
	"cmp"
	"regexp"
	"slices"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"

	"agent/internal/config"
	"agent/internal/model/exchange"
)

const (
	// The API requires a limit. These are for a model whose own is unknown.
	usualLimit    = 8192
	adaptiveLimit = 64_000
	leastBudget   = 1024
	// adaptiveNames are Claude 4.6 and later, which the catalogue may not have yet.
	adaptiveNames = `claude-([a-z]+-(4[-.][6-9]|[5-9])\b|mythos)`
	// bindingNames are Claude 5.1 and later, whose thinking is tied to all that came before it.
	bindingNames = `claude-[a-z]+-(5[-.][1-9]|[6-9])\b`
	// fixedTemperatureNames are Claude 4.7 and later, which take no temperature.
	fixedTemperatureNames = `claude-([a-z]+-(4[-.][7-9]|[5-9])\b|mythos)`
)

// setThinking sets the output limit, and the thinking that must fit in it.
func setThinking(params *sdk.MessageNewParams, e config.Endpoint, history []message, terms *exchange.Terms) {
	// Opus 4.5 has levels but needs a budget. The highest level came with adaptive thinking.
	adaptive := slices.Contains(e.Levels, "max") || regexp.MustCompile(adaptiveNames).MatchString(e.ID)
	limit := cmp.Or(e.MaxOutput, usualLimit)
	if adaptive {
		limit = cmp.Or(e.MaxOutput, adaptiveLimit)
		e.Reasons = cmp.Or(e.Reasons, &adaptive)
		if len(e.Levels) == 0 {
			e.Levels = []string{"low", "medium", "high", "max"}
		}
	}
	limit = terms.Limit(limit)
	params.MaxTokens = int64(limit)
	if len(e.Levels) > 0 {
		params.OutputConfig.Effort = sdk.OutputConfigEffort(terms.Level(e))
	}
	switch budget := min(exchange.Budget(e.Effort), limit*3/4); {
	case !exchange.Reasons(e), e.Effort == "off":
		// Some models always think, and refuse "disabled". They get the lowest effort.
	case adaptive && terms.Use(exchange.Thinking):
		params.Thinking.OfAdaptive = &sdk.ThinkingConfigAdaptiveParam{Display: sdk.ThinkingConfigAdaptiveDisplaySummarized}
	case budget >= leastBudget && !inThoughtlessLoop(history) && terms.Use(exchange.Thinking):
		params.Thinking.OfEnabled = &sdk.ThinkingConfigEnabledParam{BudgetTokens: int64(budget)}
	}
}

// setTemperature must follow setThinking, since a model that thinks takes no temperature.
func setTemperature(params *sdk.MessageNewParams, e config.Endpoint, terms *exchange.Terms) {
	thinks := params.Thinking.OfAdaptive != nil || params.Thinking.OfEnabled != nil
	if e.Temperature == nil || thinks || regexp.MustCompile(fixedTemperatureNames).MatchString(e.ID) {
		return
	}
	if temperature := terms.Temperature(); temperature != nil {
		// The SDK no longer has the field.
		params.SetExtraFields(map[string]any{"temperature": *temperature})
	}
}

// inThoughtlessLoop says whether the request goes on with a turn that began
// without thinking, as another model's does. A budget cannot start in mid-turn.
func inThoughtlessLoop(messages []message) bool {
	var thoughtless bool
	for _, m := range slices.Backward(messages) {
		if first := m.blocks[0]; m.assistant {
			thoughtless = first.OfThinking == nil && first.OfRedactedThinking == nil
		} else if first.OfToolResult == nil {
			break
		}
	}
	return thoughtless
}
