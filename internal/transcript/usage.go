package transcript

import "cmp"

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

// Add adds other to u.
func (u *Usage) Add(other Usage) {
	u.InputTokens += other.InputTokens
	u.OutputTokens += other.OutputTokens
	u.CachedTokens += other.CachedTokens
	u.CacheWriteTokens += other.CacheWriteTokens
	u.Cost += other.Cost
}

// Context is how many tokens of a model's context window are in use, and the size of that window.
type Context struct {
	Tokens int `json:"tokens"`
	Window int `json:"window"`
}

// Spent returns the tokens that the event used. If the event records it, Spent also returns how full the main
// agent's context window is afterwards.
func (e Event) Spent() (usage Usage, window Context) {
	switch body := e.Body.(type) {
	case Assistant:
		usage, window = body.Usage, body.Context
	case Compaction:
		usage, window = body.Usage, body.Context
	case Rewind:
		window = body.Context
	}
	if e.Actor != "" {
		window = Context{}
	}
	return usage, window
}

// count adds e to the fold's usage. A Result's totals replace the running sum, since a fold may have begun in the
// middle of a session.
func (f *Fold) count(e Event) {
	usage, window := e.Spent()
	f.Usage.Add(usage)
	if result, ok := e.Body.(Result); ok {
		f.Usage, window = cmp.Or(result.SessionUsage, f.Usage), result.Context
	}
	f.Context = cmp.Or(window, f.Context)
}
