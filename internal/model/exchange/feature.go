package exchange

// Feature is something that a request can do without, and that some servers refuse.
// Each is one bit, so that a Feature also serves as a set.
type Feature uint

// Optional fields.
const (
	StreamOptions Feature = 1 << iota
	Temperature
	CacheKey
	CacheControl
	Effort
	// Thinking is any setting for reasoning other than the effort.
	Thinking
	// The output limit has three names.
	MaxTokens
	MaxCompletionTokens
	MaxOutputTokens
	// ReplayedReasoning is a field for reasoning in an assistant message.
	ReplayedReasoning
	// CallSignatures are Gemini's, in Chat Completions.
	CallSignatures

	// The rest are shapes of the conversation.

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
	unsupportedWords = `unsupported|n[o']t (be )?support|unknown|unrecogni[sz]ed|unexpected|not (permitted|allowed|available)|extra_forbidden|additional propert`
	effortWords      = `reasoning.?effort|\beffort\b|output_config|thinking.?level`
	thinkingWords    = `\breasoning\b|\bthinking|encrypted content`
)

// featureWordings tell from a refusal which feature the server means. All of an
// entry's patterns must match, and the vaguer entries come last.
var featureWordings = []struct {
	feature  Feature
	patterns []string
}{
	{StreamOptions, []string{`stream.?options|include_usage`}},
	{Temperature, []string{`temperature`}},
	{CacheKey, []string{`prompt_cache_key`}},
	{CacheControl, []string{`cache_control`, unsupportedWords}},
	{CallSignatures, []string{`extra_content`, unsupportedWords}},
	{CallsWithoutReasoning, []string{`reasoning_content`, `missing|require|must be (passed|provided|present)`}},
	{ReplayedReasoning, []string{`reasoning_(content|details)`}},
	{Effort, []string{effortWords}},
	{MaxTokens, []string{`\bmax_tokens`, unsupportedWords + `|max_completion_tokens.? instead`}},
	{MaxCompletionTokens, []string{`max_completion_tokens`, unsupportedWords}},
	{MaxOutputTokens, []string{`max_?output_?tokens`, unsupportedWords}},
	{AnyCallID, []string{`(call|tool)\S*[ _.]ids?\b`, `\b(9|nine)\b`}},
	{UserAfterTool, []string{`\buser\b.{0,60}(after|follow).{0,40}\btool\b|\btool\b.{0,60}followed by|after.{0,20}\btool\b.{0,60}\buser\b|roles must alternate|message_order`}},
	{PDFs, []string{`invalid message format|unknown variant .file`}},
	{ReplayedReasoning, []string{`\breasoning\b`, `messages|assistant`, unsupportedWords}},
	{Thinking, []string{thinkingWords, unsupportedWords}},
	{Effort, []string{thinkingWords, unsupportedWords}},
}

// dropFeature gives up the first feature that was sent and that r names, if there is one.
func (t *Terms) dropFeature(r *refusal) bool {
	words := r.allWords()
	for _, wording := range featureWordings {
		if t.sent.features&wording.feature != 0 && matchesAll(words, wording.patterns...) {
			t.refused |= wording.feature
			return true
		}
	}
	return false
}
