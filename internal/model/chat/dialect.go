package chat

import (
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/shared"

	"agent/internal/config"
	"agent/internal/model/exchange"
)

type object = map[string]any

func viaOpenRouter(e config.Endpoint) bool {
	return e.Provider == "openrouter" || strings.HasPrefix(e.BaseURL, "https://openrouter.ai/")
}

func isClaude(e config.Endpoint) bool { return strings.Contains(e.ID, "claude") }

// isMistral knows Devstral, Codestral and the rest too.
func isMistral(e config.Endpoint) bool { return strings.Contains(strings.ToLower(e.ID), "stral") }

func isKimi(e config.Endpoint) bool { return strings.Contains(strings.ToLower(e.ID), "kimi") }

func isOpenAI(e config.Endpoint) bool {
	return e.Cloud == config.Azure || strings.HasPrefix(e.BaseURL, "https://api.openai.com/") || strings.Contains(e.BaseURL, ".openai.azure.com/")
}

// tune sets the optional fields in the server's own words. A model of which nothing
// is known gets no effort, limit or temperature that the user did not ask for.
func tune(params *openai.ChatCompletionNewParams, e config.Endpoint, session string, terms *exchange.Terms) {
	if terms.Use(exchange.StreamOptions) {
		params.StreamOptions.IncludeUsage = openai.Bool(true)
	}
	params.ReasoningEffort = shared.ReasoningEffort(terms.Level(e))
	if viaOpenRouter(e) && e.Effort == "" && exchange.Reasons(e) && terms.Use(exchange.Thinking) {
		params.SetExtraFields(object{"reasoning": object{"enabled": true}})
	}
	if temperature := terms.Temperature(); temperature != nil {
		params.Temperature = openai.Float(*temperature)
	}
	if isOpenAI(e) && session != "" && terms.Use(exchange.CacheKey) {
		params.PromptCacheKey = openai.String(session)
	}
	// OpenAI has replaced max_tokens, and other servers may know only that name.
	preferNewName := isOpenAI(e) && !terms.Refuses(exchange.MaxCompletionTokens)
	switch limit := int64(terms.Limit(e.MaxOutput)); {
	case limit == 0:
	case !preferNewName && terms.Use(exchange.MaxTokens):
		params.MaxTokens = openai.Int(limit)
	case terms.Use(exchange.MaxCompletionTokens):
		params.MaxCompletionTokens = openai.Int(limit)
	}
}

// markForCache has OpenRouter set Anthropic's breakpoints after the system prompt
// and after the last message. A breakpoint needs its text as a part.
func markForCache(messages []messageParam) {
	mark := object{"cache_control": object{"type": "ephemeral"}}
	marked := func(text string) []openai.ChatCompletionContentPartTextParam {
		part := openai.ChatCompletionContentPartTextParam{Text: text}
		part.SetExtraFields(mark)
		return []openai.ChatCompletionContentPartTextParam{part}
	}
	if m := messages[0].OfSystem; m != nil {
		m.Content = openai.ChatCompletionSystemMessageParamContentUnion{OfArrayOfContentParts: marked(m.Content.OfString.Value)}
	}
	switch last := &messages[len(messages)-1]; {
	case last.OfTool != nil:
		*last = openai.ToolMessage(marked(last.OfTool.Content.OfString.Value), last.OfTool.ToolCallID)
	case last.OfUser != nil && last.OfUser.Content.OfString.Valid():
		*last = openai.UserMessage([]partParam{{OfText: &marked(last.OfUser.Content.OfString.Value)[0]}})
	case last.OfUser != nil:
		for _, part := range slices.Backward(last.OfUser.Content.OfArrayOfContentParts) {
			if part.OfText != nil {
				part.OfText.SetExtraFields(mark)
				return
			}
		}
	}
}
