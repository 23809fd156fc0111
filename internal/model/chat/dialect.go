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

func callIDPattern(e config.Endpoint) string {
	switch {
	case isMistral(e):
		return `^[A-Za-z0-9]{9}$`
	case isClaude(e):
		return exchange.PlainCallID
	default:
		return `^.{1,40}$`
	}
}

// tune sets the effort, the limit and the cache key in the server's own words.
// A model of which nothing is known gets none that the user did not ask for.
func tune(params *openai.ChatCompletionNewParams, e config.Endpoint, session string) {
	params.ReasoningEffort = shared.ReasoningEffort(exchange.Level(e))
	if viaOpenRouter(e) && e.Effort == "" && exchange.Reasons(e) {
		params.SetExtraFields(object{"reasoning": object{"enabled": true}})
	}
	limit := &params.MaxTokens
	if strings.HasPrefix(e.BaseURL, "https://api.openai.com/") || strings.Contains(e.BaseURL, ".openai.azure.com/") {
		if limit = &params.MaxCompletionTokens; session != "" {
			params.PromptCacheKey = openai.String(session)
		}
	}
	if e.MaxOutput > 0 {
		*limit = openai.Int(int64(e.MaxOutput))
	}
}

// answerResults puts a reply between a tool's message and the user's, since
// Mistral refuses the one straight after the other.
func answerResults(messages []messageParam) []messageParam {
	for i := len(messages) - 1; i > 0; i-- {
		if messages[i].OfUser != nil && messages[i-1].OfTool != nil {
			messages = slices.Insert(messages, i, openai.AssistantMessage("I have the results."))
		}
	}
	return messages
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
