package chat

import "encoding/json"

type object = map[string]any

// request is the body of a request to /chat/completions.
type request struct {
	Messages            []message `json:"messages"`
	Model               string    `json:"model"`
	MaxTokens           int       `json:"max_tokens,omitempty"`
	MaxCompletionTokens int       `json:"max_completion_tokens,omitempty"`
	Temperature         *float64  `json:"temperature,omitempty"`
	CacheKey            string    `json:"prompt_cache_key,omitempty"`
	Effort              string    `json:"reasoning_effort,omitempty"`
	StreamOptions       object    `json:"stream_options,omitempty"`
	Tools               []tool    `json:"tools,omitempty"`
	// Reasoning is OpenRouter's extension.
	Reasoning object `json:"reasoning,omitempty"`
	Stream    bool   `json:"stream"`
}

type tool struct {
	Function function `json:"function"`
	Type     string   `json:"type"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"parameters"`
}

type message struct {
	// Content is a string, a []part, or nil.
	Content any        `json:"content,omitempty"`
	CallID  string     `json:"tool_call_id,omitempty"`
	Calls   []toolCall `json:"tool_calls,omitempty"`
	Role    string     `json:"role"`
	// These are different servers' extensions. See reasoning.go.
	ReasoningContent *string  `json:"reasoning_content,omitempty"`
	Reasoning        *string  `json:"reasoning,omitempty"`
	ReasoningDetails []detail `json:"reasoning_details,omitempty"`
}

// part is one piece of a message's content. Type says which field is set.
type part struct {
	Text  string `json:"text,omitempty"`
	Image object `json:"image_url,omitempty"`
	File  object `json:"file,omitempty"`
	Type  string `json:"type"`
	// Thinking is Mistral's extension, and CacheControl is OpenRouter's.
	Thinking     []part `json:"thinking,omitempty"`
	CacheControl object `json:"cache_control,omitempty"`
}

func textPart(text string) part { return part{Type: "text", Text: text} }

type toolCall struct {
	ID       string       `json:"id"`
	Function functionCall `json:"function"`
	Type     string       `json:"type"`
	// Extra is Gemini's extension, and holds its thought signature.
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

type functionCall struct {
	Arguments string `json:"arguments"`
	Name      string `json:"name"`
}
