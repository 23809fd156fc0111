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
	// The API requires an output limit. These are used when the model's maximum is unknown.
	defaultLimit  = 8192
	adaptiveLimit = 64_000
	minBudget     = 1024
	// adaptiveNames matches Claude 4.6 and later, which think adaptively. The catalogue may not list the
	// newest.
	adaptiveNames = `claude-([a-z]+-(4[-.][6-9]|[5-9])\b|mythos)`
	// bindingNames matches Claude 5.1 and later, whose thinking blocks are valid only if everything before
	// them is unchanged.
	bindingNames = `claude-[a-z]+-(5[-.][1-9]|[6-9])\b`
	// fixedTemperatureNames matches Claude 4.7 and later, which accept no temperature.
	fixedTemperatureNames = `claude-([a-z]+-(4[-.][7-9]|[5-9])\b|mythos)`
)

// setThinking sets the output limit and the thinking settings. A thinking budget must be below the limit.
func setThinking(params *sdk.MessageNewParams, e config.Endpoint, history []message, caps *exchange.Capabilities) {
	// Having levels is not enough, since Opus 4.5 has them and needs a budget. Only adaptive models have
	// "max".
	adaptive := slices.Contains(e.Levels, "max") || regexp.MustCompile(adaptiveNames).MatchString(e.ID)
	limit := cmp.Or(e.MaxOutput, defaultLimit)
	if adaptive {
		limit = cmp.Or(e.MaxOutput, adaptiveLimit)
		e.Reasons = cmp.Or(e.Reasons, &adaptive)
		if len(e.Levels) == 0 {
			e.Levels = []string{"low", "medium", "high", "max"}
		}
	}
	limit = caps.Limit(limit)
	params.MaxTokens = int64(limit)
	if len(e.Levels) > 0 {
		params.OutputConfig.Effort = sdk.OutputConfigEffort(caps.Level(e))
	}
	switch budget := min(exchange.Budget(e.Effort), limit*3/4); {
	case !exchange.Reasons(e), e.Effort == "off":
		// Some models always think, and refuse "disabled". They get the lowest effort.
	case adaptive && caps.Use(exchange.Thinking):
		params.Thinking.OfAdaptive = &sdk.ThinkingConfigAdaptiveParam{Display: sdk.ThinkingConfigAdaptiveDisplaySummarized}
	case budget >= minBudget && !turnBeganWithoutThinking(history) && caps.Use(exchange.Thinking):
		params.Thinking.OfEnabled = &sdk.ThinkingConfigEnabledParam{BudgetTokens: int64(budget)}
	}
}

// setTemperature must be called after setThinking, because a request with thinking may not have a
// temperature.
func setTemperature(params *sdk.MessageNewParams, e config.Endpoint, caps *exchange.Capabilities) {
	thinks := params.Thinking.OfAdaptive != nil || params.Thinking.OfEnabled != nil
	if e.Temperature == nil || thinks || regexp.MustCompile(fixedTemperatureNames).MatchString(e.ID) {
		return
	}
	if temperature := caps.Temperature(); temperature != nil {
		// The SDK no longer has the field.
		params.SetExtraFields(map[string]any{"temperature": *temperature})
	}
}

// turnBeganWithoutThinking reports whether the request continues a turn whose first reply has no thinking,
// as when another model wrote it. The API rejects a thinking budget in the middle of such a turn.
func turnBeganWithoutThinking(messages []message) bool {
	var without bool
	for _, m := range slices.Backward(messages) {
		if first := m.blocks[0]; m.assistant {
			without = first.OfThinking == nil && first.OfRedactedThinking == nil
		} else if first.OfToolResult == nil {
			break
		}
	}
	return without
}
