package exchange

// Feature is an optional part of a request that some servers reject. Each is one bit, so a Feature value
// also serves as a set.
type Feature uint

// The first features are optional fields.
const (
	StreamOptions Feature = 1 << iota
	Temperature
	CacheKey
	CacheControl
	Effort
	// Thinking is any setting for reasoning other than the effort.
	Thinking
	// ReasoningSummary is rejected by OpenAI for an organisation that it has not verified.
	ReasoningSummary
	// The output limit has a different name in different APIs.
	MaxTokens
	MaxCompletionTokens
	MaxOutputTokens
	// ReplayedReasoning is a field for reasoning in an assistant message.
	ReplayedReasoning
	// CallSignatures are Gemini's thought signatures, when it is reached through Chat Completions.
	CallSignatures

	// The remaining features are forms that the conversation may take.

	// UserAfterTool is a user message straight after a tool message.
	UserAfterTool
	// AnyCallID is a call ID other than nine letters and digits.
	AnyCallID
	// CallsWithoutReasoning is an assistant message with calls and no reasoning_content.
	CallsWithoutReasoning
	// PDFs are file parts in Chat Completions.
	PDFs
)

const (
	unsupportedPattern = `unsupported|n[o']t (be )?support|unknown|unrecogni[sz]ed|unexpected|not (permitted|allowed|available)|extra_forbidden|additional propert`
	effortPattern      = `reasoning.?effort|\beffort\b|output_config|thinking.?level`
	thinkingPattern    = `\breasoning\b|\bthinking|encrypted content`
)

// featurePatterns find the feature that an error message is about. All of an entry's patterns must match.
// The first matching entry wins, so the vaguer entries come last.
var featurePatterns = []struct {
	feature  Feature
	patterns []string
}{
	{ReasoningSummary, []string{`reasoning summaries`}},
	{StreamOptions, []string{`stream.?options|include_usage`}},
	{Temperature, []string{`temperature`}},
	{CacheKey, []string{`prompt_cache_key`}},
	{CacheControl, []string{`cache_control`, unsupportedPattern}},
	{CallSignatures, []string{`extra_content`, unsupportedPattern}},
	{CallsWithoutReasoning, []string{`reasoning_content`, `missing|require|must be (passed|provided|present)`}},
	{ReplayedReasoning, []string{`reasoning_(content|details)`}},
	{Effort, []string{effortPattern}},
	{MaxTokens, []string{`\bmax_tokens`, unsupportedPattern + `|max_completion_tokens.? instead`}},
	{MaxCompletionTokens, []string{`max_completion_tokens`, unsupportedPattern}},
	{MaxOutputTokens, []string{`max_?output_?tokens`, unsupportedPattern}},
	{AnyCallID, []string{`(call|tool)\S*[ _.]ids?\b`, `\b(9|nine)\b`}},
	{UserAfterTool, []string{`\buser\b.{0,60}(after|follow).{0,40}\btool\b|\btool\b.{0,60}followed by|after.{0,20}\btool\b.{0,60}\buser\b|roles must alternate|message_order`}},
	{PDFs, []string{`invalid message format|unknown variant .file`}},
	{ReplayedReasoning, []string{`\breasoning\b`, `messages|assistant`, unsupportedPattern}},
	{Thinking, []string{thinkingPattern, unsupportedPattern}},
	{Effort, []string{thinkingPattern, unsupportedPattern}},
}

// dropFeature marks as rejected the first feature that was sent and that r mentions. It reports whether
// there was one.
func (c *Capabilities) dropFeature(r *serverError) bool {
	text := r.fullText()
	for _, entry := range featurePatterns {
		if c.sent.features&entry.feature != 0 && matchesAll(text, entry.patterns...) {
			c.rejected |= entry.feature
			return true
		}
	}
	return false
}
