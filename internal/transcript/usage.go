package transcript

// Usage counts tokens. InputTokens includes those read from and written to a
// cache, and OutputTokens includes reasoning.
type Usage struct {
	InputTokens      int `json:"input_tokens"`
	OutputTokens     int `json:"output_tokens"`
	CachedTokens     int `json:"cached_tokens"`
	CacheWriteTokens int `json:"cache_write_tokens,omitempty"`
	// Cost is in US dollars, and zero where the price is unknown.
	Cost float64 `json:"cost_usd,omitempty"`
}

// Add counts other too.
func (u *Usage) Add(other Usage) {
	u.InputTokens += other.InputTokens
	u.OutputTokens += other.OutputTokens
	u.CachedTokens += other.CachedTokens
	u.CacheWriteTokens += other.CacheWriteTokens
	u.Cost += other.Cost
}

// Context is how many tokens of a model's window are taken.
type Context struct {
	Tokens int `json:"tokens"`
	Window int `json:"window"`
}
