package chat

import (
	"slices"
	"strings"

	"agent/internal/config"
	"agent/internal/model/exchange"
)

func viaOpenRouter(e config.Endpoint) bool {
	return e.Provider == "openrouter" || strings.HasPrefix(e.BaseURL, "https://openrouter.ai/")
}

func isClaude(e config.Endpoint) bool { return strings.Contains(e.ID, "claude") }

// isMistral also matches Devstral, Codestral and Mistral's other models.
func isMistral(e config.Endpoint) bool { return strings.Contains(strings.ToLower(e.ID), "stral") }

func isKimi(e config.Endpoint) bool { return strings.Contains(strings.ToLower(e.ID), "kimi") }

func isOpenAI(e config.Endpoint) bool {
	return e.Cloud == config.Azure || strings.HasPrefix(e.BaseURL, "https://api.openai.com/") || strings.Contains(e.BaseURL, ".openai.azure.com/")
}

// setOptions sets the optional fields, under the names that the server uses. An unknown model gets an
// effort, a limit or a temperature only if the user has asked for one.
func setOptions(out *request, e config.Endpoint, session string, caps *exchange.Capabilities) {
	if caps.Use(exchange.StreamOptions) {
		out.StreamOptions = object{"include_usage": true}
	}
	out.Effort = caps.Level(e)
	if viaOpenRouter(e) && e.Effort == "" && exchange.Reasons(e) && caps.Use(exchange.Thinking) {
		out.Reasoning = object{"enabled": true}
	}
	out.Temperature = caps.Temperature()
	if isOpenAI(e) && session != "" && caps.Use(exchange.CacheKey) {
		out.CacheKey = session
	}
	// OpenAI has replaced max_tokens, and other servers may know only that name.
	preferNewName := isOpenAI(e) && !caps.Rejects(exchange.MaxCompletionTokens)
	switch limit := caps.Limit(e.MaxOutput); {
	case limit == 0:
	case !preferNewName && caps.Use(exchange.MaxTokens):
		out.MaxTokens = limit
	case caps.Use(exchange.MaxCompletionTokens):
		out.MaxCompletionTokens = limit
	}
}

// markForCache adds Anthropic's cache breakpoints, which OpenRouter passes on, after the system prompt and
// after the last message. Only a content part can carry one, so string content becomes a part.
func markForCache(messages []message) {
	if first := &messages[0]; first.Role == "system" {
		markLastText(first)
	}
	if last := &messages[len(messages)-1]; last.Role == "user" || last.Role == "tool" {
		markLastText(last)
	}
}

func markLastText(m *message) {
	if text, ok := m.Content.(string); ok {
		m.Content = []part{textPart(text)}
	}
	parts, _ := m.Content.([]part)
	for i, p := range slices.Backward(parts) {
		if p.Type == "text" {
			parts[i].CacheControl = object{"type": "ephemeral"}
			return
		}
	}
}
