package session

// ReadContext says what fills the model's context window. It starts the MCP servers, if nothing else has.
type ReadContext struct{ fromAnyClient[ContextUse] }

// ContextUse is the answer to ReadContext. All sizes are in tokens.
type ContextUse struct {
	// Tokens is the sum of the parts.
	Tokens int `json:"tokens"`
	Window int `json:"window"`
	// Recorded says that Tokens is the session's recorded figure, which the status line shows, and that the parts
	// are scaled to it. Otherwise the model has not replied yet, and Tokens is an estimate.
	Recorded bool `json:"recorded"`
	// CompactsAt is the size at which the conversation is compacted.
	CompactsAt int           `json:"compacts_at"`
	Parts      []ContextPart `json:"parts"`
}

// ContextPart is one kind of content in the window.
type ContextPart struct {
	Name   string `json:"name"`
	Tokens int    `json:"tokens"`
	// Parts, if there are any, add up to Tokens. They are single files or servers.
	Parts []ContextPart `json:"parts,omitempty"`
}
