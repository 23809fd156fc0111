package transcript

// The built-in channels.
const (
	TerminalChannel = "builtin.tui"
	WebChannel      = "builtin.web"
)

// Delivery is text and files sent on a channel. It never enters a model's history.
type Delivery struct {
	ID      string `json:"id"`
	Channel string `json:"channel"`
	// Destination is the conversation to which a connector took the delivery.
	Destination string `json:"destination,omitempty"`
	Text        string `json:"text"`
	Files       []File `json:"files"`
	Origin      Origin `json:"origin"`
	// Anchor is the call that sent the delivery. For a script's delivery, it is the record that precedes the
	// delivery.
	Anchor Anchor `json:"anchor"`
	// Key is a script's retry key.
	Key string `json:"key,omitempty"`
}

// The kinds of Origin.
const (
	ByModel  = "model"
	ByScript = "script"
)

// Origin says who sent a delivery. The host supplies it, never the model.
type Origin struct {
	Kind    string `json:"kind"`
	Session string `json:"session_id"`
	Run     string `json:"run_id,omitempty"`
	Call    string `json:"call_id,omitempty"`
}

func (Delivery) Type() string { return "delivery" }
